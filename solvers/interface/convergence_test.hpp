#pragma once

#include <krait/result.hpp>

#include "exec/scalar.hpp"

namespace krait::detail {

// Updates scalars in back-end memory with one load and one store. On a GPU, each access slows a short kernel by 5%.
template <class Scalars, class Change>
KRAIT_KERNEL_INLINE void on_copy(Scalars* scalars, const Change& change) {
  Scalars copy = *scalars;
  change(copy);
  *scalars = copy;
}

// PETSc's stopping test and its state. It lives in back-end memory, where a method's kernels run it.
template <class R>
struct ConvergenceTest {
  // The latest norms stay in a ring until the host fetches them.
  static constexpr int ring_size = 4096;

  R target = 0;  // max(rtol * norm0, atol)
  R atol = 0;
  R rtol = 0;
  R divergence = 0;  // divtol * norm0
  int min_it = 0;
  int max_it = 0;
  bool tests_norm = true;
  R* ring = nullptr;

  int stop = 0;  // The gate of the method's loop. If it is set while `reason` is `iterating`, the method has paused.
  Reason reason = Reason::iterating;
  int iterations = 0;
  R norm = 0;
  R milestone = infinity<R>;  // The norm when a digit was last gained.
  int milestone_at = 0;       // The iteration at which that happened.
  R normal_milestone = infinity<R>;

  KRAIT_INLINE bool running() const { return reason == Reason::iterating; }

  // Records the current iteration's norm, and applies the stopping test.
  KRAIT_INLINE void test(R new_norm) {
    *ring_entry() = new_norm;
    judge(new_norm);
  }

  KRAIT_INLINE R* ring_entry() const { return ring + iterations % ring_size; }

  KRAIT_INLINE void judge(R new_norm) {
    norm = new_norm;
    if (10 * norm < milestone) milestone = norm, milestone_at = iterations;
    reason = verdict();
    stop = running() ? 0 : 1;
  }

  // The least-squares test, which follows test(). `ratio` is |A^H r| / |r|; it and |A| are in multiples of `unit`.
  KRAIT_INLINE void test_normal_equations(R ratio, R matrix_norm, R unit) {
    // A least-squares residual levels off, so a digit gained in A^H r also counts as progress.
    if (10 * ratio * norm < normal_milestone) normal_milestone = ratio * norm, milestone_at = iterations;
    if (!tests_norm || target < 0 || iterations < min_it || !(running() || reason == Reason::diverged_its)) return;
    if (ratio * unit * norm < atol) reason = Reason::converged_atol_normal_equations, stop = 1;
    if (ratio < rtol * matrix_norm) reason = Reason::converged_rtol_normal_equations, stop = 1;
  }

  // Stops for a reason of the method's own, unless the test has stopped already.
  KRAIT_INLINE void end(Reason why) {
    if (running()) reason = why;
    stop = 1;
  }

  // Hands over to the host between two tests, as at a restart.
  KRAIT_INLINE void pause() { stop = 1; }

  // Follows test() on an estimated norm. Pauses instead of converging, or if the estimate is below `least_norm`.
  KRAIT_INLINE void pause_to_confirm(R least_norm) {
    if (reason == Reason::converged_rtol || reason == Reason::converged_atol) reason = Reason::iterating;
    if (norm < least_norm) pause();
  }

 private:
  KRAIT_INLINE Reason verdict() const {
    if (!is_finite(norm)) return Reason::diverged_nanorinf;
    if (tests_norm && iterations >= min_it) {
      if (norm <= target) return norm < atol ? Reason::converged_atol : Reason::converged_rtol;
      if (norm >= divergence) return Reason::diverged_dtol;
    }
    if (!tests_norm && iterations >= max_it) return Reason::converged_its;
    if (norm == 0) return Reason::converged_atol;  // No method can take another step.
    return iterations >= max_it ? Reason::diverged_its : Reason::iterating;
  }
};

}  // namespace krait::detail
