// The breakdown and convergence tests that CG, flexible CG and pipelined CG share.
#pragma once

#include <limits>

#include "exec/terms.hpp"
#include "solvers/interface/convergence_test.hpp"
#include "solvers/interface/krylov_method.hpp"

namespace krait::detail {

template <class R>
constexpr R smallest_normal = std::numeric_limits<R>::min();

// Detects an indefinite A or M: if both are definite, r.z and p.Ap never change sign. It lives in back-end memory.
template <class R>
struct Definiteness {
  ConvergenceTest<R>* convergence;
  bool monitors_natural_norm;
  R noise = epsilon<R> * epsilon<R>;  // Below this relative residual, the signs are rounding noise.
  R rz = 0;
  R curvature = 0;  // p.Ap
  R first_square = 0;
  bool residual_has_vanished = false;

  // Counts an iteration and tests it. `square` is |z|^2 under the preconditioned norm, and |r|^2 under any other.
  // Returns whether the method can go on.
  KRAIT_INLINE bool take_residual(R new_rz, R square) {
    take_norm(square, monitors_natural_norm && keeps_sign(0, new_rz) ? abs(new_rz) : square);
    return take_rz(new_rz);
  }

  KRAIT_INLINE void take_norm(R square, R monitored_square) {
    if (rz == 0) first_square = square;
    if (rz != 0) ++convergence->iterations;
    residual_has_vanished = square <= abs2(noise) * first_square;
    convergence->test(std::sqrt(monitored_square));
  }

  KRAIT_INLINE bool take_rz(R now) { return take(rz, now, Reason::diverged_indefinite_pc); }
  KRAIT_INLINE bool take_curvature(R now) { return take(curvature, now, Reason::diverged_indefinite_mat); }

 private:
  KRAIT_INLINE static bool keeps_sign(R before, R now) {
    return abs(now) >= smallest_normal<R> && (before == 0 || (before > 0) == (now > 0));
  }

  KRAIT_INLINE bool take(R& product, R now, Reason failure) {
    if (!is_finite(now)) {
      convergence->end(Reason::diverged_nanorinf);
    } else if (!keeps_sign(product, now)) {
      convergence->end(residual_has_vanished ? Reason::converged_atol : failure);
    } else {
      product = now;
      return true;
    }
    return false;
  }
};

template <class T>
KRAIT_INLINE Sums<Real<T>, 2> residual_terms(T r, T z, bool monitors_z) {
  return {real(conj(r) * z), abs2(monitors_z ? z : r)};
}

constexpr Variant conjugate_variants[] = {{Side::left, NormType::preconditioned, Rounding::tolerated},
                                          {Side::left, NormType::unpreconditioned, Rounding::tolerated},
                                          {Side::left, NormType::natural, Rounding::tolerated},
                                          {Side::left, NormType::none, Rounding::tolerated}};

}  // namespace krait::detail
