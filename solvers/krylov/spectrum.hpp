#pragma once

#include "linalg/dense/dense.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

// Eigenvalues of one sign, of which `low` is the nearer to zero.
struct Interval {
  double low;
  double high;
};

namespace KRAIT_BACKEND {

// In back-end memory, so that the host waits only once. After a breakdown, the steps that remain log nothing.
template <class R>
struct LanczosScalars {
  CgStep* log;
  int logged = 0;
  bool has_ended = false;
  R rz = 0, first_rz = 0, alpha = 0, beta = 0;

  KRAIT_INLINE void set_beta(R new_rz) {
    if (logged == 0) first_rz = new_rz;
    has_ended |= !(new_rz / first_rz > 100 * epsilon<R>);
    beta = has_ended || logged == 0 ? 0 : new_rz / rz;
    rz = new_rz;
  }

  KRAIT_INLINE void set_alpha(R curvature) {
    has_ended |= !is_finite(curvature / rz) || curvature / rz == 0;
    alpha = has_ended ? 0 : rz / curvature;
    if (!has_ended) log[logged++] = {alpha, beta};
  }
};

// The caller keeps it, so that only its first estimate allocates.
template <class R>
struct LanczosStorage {
  Buffer<CgStep> log;
  Buffer<LanczosScalars<R>> scalars;
};

// Collective. Estimates the extreme eigenvalues of M A by the Lanczos method if both are Hermitian. Otherwise it
// estimates only `high`, by twice as many power iterations. The start vector does not depend on the number of ranks.
template <class T>
Interval estimate_spectrum(const LinearOperator<T>& A, const Preconditioner<T>& M, bool is_hermitian, int steps,
                           std::array<T*, 3> scratch, LanczosStorage<Real<T>>& storage);

}  // namespace KRAIT_BACKEND
}  // namespace krait::detail
