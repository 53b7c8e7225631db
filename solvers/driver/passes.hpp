#pragma once

#include "core/text.hpp"
#include "solvers/driver/krylov_solver.hpp"
#include "solvers/driver/projected.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {

// The initial norm and the stopping limits of a pass, all in the monitored norm.
struct Pass {
  double start, target, divergence, atol;
  double normal_rtol;  // For least squares.
};

// One solve with a KrylovSolver, as a series of passes. For each, the caller puts r = b - A x in the solver's
// residual(), and calls plan(), run() and form_solution(). All but the accessors is collective.
//
// In a pass the method solves A d = r from zero, with r scaled so that no square overflows or underflows. It never sees
// b or x, so one CUDA graph serves all of them.
template <class T>
class Passes {
 public:
  using R = Real<T>;
  using Residual = std::function<void(const T* x, T* r)>;

  // residual_of(x, r) is for -ksp_monitor_true_residual.
  Passes(const KrylovSolver<T>& solver, const Settings& settings, Task<T> task, double b_norm, Residual residual_of)
      : has_x(settings.has_guess),
        solver_(solver),
        settings_(settings),
        task_(task),
        b_norm_(b_norm),
        residual_of_(std::move(residual_of)) {
    typename Iteration<R>::Monitor monitor;
    if (settings.prints_iterations() || settings.has_callbacks()) monitor = std::bind_front(&Passes::watch, this);
    device_.comm().share_errors([&] {
      if (settings.prints_true_residuals) true_residual_ = Buffer<T>(device_, r_.size, "the monitor's residual");
      work_.iteration.begin_solve(std::move(monitor), settings.deadline, settings.review);
    });
  }

  bool has_x;  // x is taken as zero until this is set.

  int iterations() const { return work_.iteration.latest().iterations; }
  Spectrum spectrum() const { return work_.method->spectrum(); }

  // The monitored norm of b, or 0 if the first residual can serve as the reference. It overwrites the residual.
  double reference() {
    if (!has_x || R(b_norm_) == 0 || variant_.norm == NormType::none ||
        settings_.reference == Reference::first_residual)
      return 0;
    device_.copy(r_.data, task_.b.data, r_.size * sizeof(T));
    return scale_residual(R(b_norm_));
  }

  // Scales the residual, and sets the limits relative to `reference`, or if that is 0, to the residual's own norm.
  Pass plan(R plain_norm, double reference, double atol) {
    const double start = scale_residual(plain_norm), divtol = settings_.divtol(solver_.choice().is_automatic);
    if (reference == 0 || (settings_.reference == Reference::lesser && start < reference)) reference = start;
    return {start, std::max(settings_.rtol * reference, atol), divtol * reference, atol, settings_.rtol};
  }

  Reason run(const Pass& pass) {
    work_.iteration.begin_pass({.target = static_cast<R>(pass.target / unit_),
                                .atol = static_cast<R>(pass.atol / unit_),
                                .rtol = static_cast<R>(pass.normal_rtol),
                                .divergence = static_cast<R>(pass.divergence / unit_),
                                .min_it = settings_.min_it,
                                .max_it = settings_.max_it,
                                .tests_norm = variant_.norm != NormType::none},
                               unit_);
    work_.method->solve();
    return work_.iteration.latest().reason;
  }

  // Returns x + d, which is stored in the solver's solution().
  T* form_solution(const Subspace<T>& left_out = {}) {
    work_.method->form_solution();
    remove_span(device_, solver_.matrix()->null_space(), d_, work_.coefficient);  // A user's method need not apply M.
    remove_span(device_, left_out, d_, work_.coefficient);
    if (has_x) {
      ops_.waxpy(device_, d_, unit_, d_.data, task_.x.data);
    } else if (unit_ != 1) {
      ops_.scale(device_, d_, unit_);
    }
    return d_.data;
  }

  // Fills in the iterations, history and limit. outcome.reason must be set.
  void finish(Outcome& outcome) {
    outcome.iterations = iterations();
    if (work_.iteration.is_out_of_time()) {
      outcome.limit = Outcome::Limit::time;
    } else if (outcome.reason == Reason::diverged_its && outcome.iterations < settings_.max_it) {
      outcome.limit = Outcome::Limit::patience;
    }
    outcome.preconditioner = solver_.slot().pc();
    outcome.user_has_stopped = user_has_stopped_;
    outcome.history = work_.iteration.end_solve();
    const double reduction = outcome.history.back() / outcome.history.front();
    if (!solver_.failure()) solver_.slot().get()->note_solve(outcome.iterations, reduction);
  }

 private:
  // Divides the residual by unit_, and returns the monitored norm that it had before. Scaling by a power of two is
  // exact, but costs a pass over the vector. So a moderate norm is left unscaled.
  double scale_residual(R norm) {
    const auto rescale = [&] {
      const R factor = norm > R(0x1p-16) && norm < R(0x1p16) ? R{1} : power_of_two_near(norm);
      if (factor != 1) ops_.scale(device_, r_, 1 / factor);
      unit_ *= factor, norm /= factor;
    };
    unit_ = 1;
    rescale();
    if (variant_.formula == NormType::preconditioned || variant_.formula == NormType::natural) {
      precondition(solver_.preconditioner(), r_.data, d_.data);
      if (variant_.formula == NormType::preconditioned) {
        norm = two_norm(device_, {d_});
      } else if (const T rz = global_sum(device_, ops_.dot(device_, r_, d_.data)); rz != T{}) {
        norm = std::sqrt(abs(rz));  // Where it is 0, M is indefinite, which the method will report.
      }
      rescale();
    }
    return double{unit_} * norm;
  }

  // Prints an iteration's lines, and calls the user's functions.
  Reason watch(int iteration, double norm) {
    double true_norm = 0;
    if (settings_.prints_true_residuals) {
      residual_of_(form_solution(), true_residual_.data());
      true_norm = two_norm(device_, {array_of(true_residual_)});
    }
    if (settings_.prints_iterations() && device_.comm().rank() == 0)
      print_now(monitor_lines(solver_.spec(), solver_.choice(), settings_, {iteration, norm, true_norm, b_norm_}));
    Reason verdict = Reason::iterating;
    if (!settings_.has_callbacks()) return verdict;
    device_.comm().share_errors_or_abort([&] {
      const NoTraps::Pause users_traps;
      if (settings_.callbacks->monitor) settings_.callbacks->monitor(iteration, norm);
      if (settings_.callbacks->stopping_test) verdict = settings_.callbacks->stopping_test(iteration, norm);
    });
    verdict = device_.comm().broadcast(verdict, 0);
    if (verdict != Reason::iterating) user_has_stopped_ = true;
    return verdict;
  }

  const KrylovSolver<T>& solver_;
  const Settings& settings_;
  Task<T> task_;
  double b_norm_;
  Residual residual_of_;
  Device& device_ = solver_.device();
  const VectorOps<T>& ops_ = vector_ops<T>(device_);
  Workspace<T>& work_ = solver_.workspace();
  Variant variant_ = solver_.choice().variant;
  Array<T> r_ = solver_.residual(), d_ = solver_.solution();
  R unit_ = 1;
  Buffer<T> true_residual_;
  bool user_has_stopped_ = false;
};

}  // namespace krait::detail
