#pragma once

#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

// Eigenvalues of one sign, of which `low` is the nearer to zero.
struct Interval {
  double low;
  double high;
};

// Collective. Estimates the spectrum of M A from within, from a start that is the same for any number of ranks: by
// Lanczos's method if both are Hermitian, and else, for `high` alone, by twice as many steps of the power method.
template <class T>
Interval estimate_spectrum(const LinearOperator<T>& A, const Preconditioner<T>& M, bool is_hermitian, int steps,
                           std::array<T*, 3> scratch);

}  // namespace krait::detail
