#pragma once

#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

// Eigenvalues of one sign, of which `low` is the nearer to zero.
struct Interval {
  double low;
  double high;
};

namespace KRAIT_BACKEND {

// Collective. Estimates the extreme eigenvalues of M A by the Lanczos method if both are Hermitian. Otherwise it
// estimates only `high`, by twice as many power iterations. The start vector does not depend on the number of ranks.
template <class T>
Interval estimate_spectrum(const LinearOperator<T>& A, const Preconditioner<T>& M, bool is_hermitian, int steps,
                           std::array<T*, 3> scratch);

}  // namespace KRAIT_BACKEND
}  // namespace krait::detail
