// How a KrylovSolver runs its method.
#include "core/text.hpp"
#include "solvers/driver/krylov_solver.hpp"
#include "solvers/driver/projected.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {

// Scaling by a power of two is exact, but costs a pass over the vector. So a moderate norm is left unscaled.
template <class T>
typename KrylovSolver<T>::Pass KrylovSolver<T>::scale_residual(R plain_norm) const {
  Device& device = this->device();
  const VectorOps<T>& ops = vector_ops<T>(device);
  R unit = 1, norm = plain_norm;
  const auto rescale = [&] {
    const R factor = norm > R(0x1p-16) && norm < R(0x1p16) ? R{1} : power_of_two_near(norm);
    if (factor != 1) ops.scale(device, residual(), 1 / factor);
    unit *= factor, norm /= factor;
  };
  rescale();
  const NormType formula = choice_.variant.formula;
  if (formula == NormType::preconditioned || formula == NormType::natural) {
    precondition(*M_, residual().data, solution().data);
    if (formula == NormType::preconditioned) {
      norm = two_norm(device, {solution()});
    } else if (const T rz = global_sum(device, ops.dot(device, residual(), solution().data)); rz != T{}) {
      norm = std::sqrt(abs(rz));  // Where it is 0, M is indefinite, which the method will report.
    }
    rescale();
  }
  return {unit, double{unit} * norm};
}

template <class T>
double KrylovSolver<T>::monitored_norm_of(Array<T> b, R plain_norm) const {
  if (plain_norm == 0 || choice_.variant.norm == NormType::none) return 0;
  this->device().copy(residual().data, b.data, b.size * sizeof(T));
  return scale_residual(plain_norm).start;
}

template <class T>
typename KrylovSolver<T>::Pass KrylovSolver<T>::pass_for(const Settings& settings, R plain_norm, double reference,
                                                         double atol) const {
  const Pass scaled = scale_residual(plain_norm);
  if (reference == 0) reference = scaled.start;
  return {scaled.unit,
          scaled.start,
          std::max(settings.rtol * reference, atol),
          settings.divtol(choice_.is_automatic) * reference,
          atol,
          settings.rtol};
}

template <class T>
void KrylovSolver<T>::begin(const Settings& settings, Array<T> x, double b_norm, const Residual& residual_of) const {
  Device& device = this->device();
  work_->has_x = settings.has_guess;
  work_->user_has_stopped = false;
  typename Iteration<R>::Monitor monitor;
  if (settings.prints_iterations() || settings.has_callbacks()) {
    monitor = [=, this, &settings](int iteration, double norm) {
      if (settings.prints_true_residuals) {
        form_solution(x);
        residual_of(solution().data, work_->monitored_residual.data());
      }
      return watch(settings, iteration, norm, b_norm);
    };
  }
  device.comm().share_errors([&] {
    if (settings.prints_true_residuals && work_->monitored_residual.size() == 0)
      work_->monitored_residual = Buffer<T>(device, A_->local_rows(), "the monitor's residual");
    work_->iteration.begin_solve(std::move(monitor), settings.deadline);
  });
}

// Prints an iteration's lines, and calls the user's functions.
template <class T>
Reason KrylovSolver<T>::watch(const Settings& settings, int iteration, double norm, double b_norm) const {
  Device& device = this->device();
  const double true_norm = settings.prints_true_residuals ? two_norm(device, {array_of(work_->monitored_residual)}) : 0;
  if (settings.prints_iterations() && device.comm().rank() == 0)
    print_now(monitor_lines(spec_, choice_, settings, {iteration, norm, true_norm, b_norm}));
  Reason verdict = Reason::iterating;
  if (!settings.has_callbacks()) return verdict;
  device.comm().share_errors_or_abort([&] {
    const NoTraps::Pause users_traps;
    if (settings.callbacks->monitor) settings.callbacks->monitor(iteration, norm);
    if (settings.callbacks->stopping_test) verdict = settings.callbacks->stopping_test(iteration, norm);
  });
  verdict = device.comm().broadcast(verdict, 0);
  if (verdict != Reason::iterating) work_->user_has_stopped = true;
  return verdict;
}

template <class T>
Reason KrylovSolver<T>::run(const Settings& settings, const Pass& pass) const {
  work_->unit = pass.unit;
  work_->iteration.begin_pass({.target = static_cast<R>(pass.target / pass.unit),
                               .atol = static_cast<R>(pass.atol / pass.unit),
                               .rtol = static_cast<R>(pass.normal_rtol),
                               .divergence = static_cast<R>(pass.divergence / pass.unit),
                               .min_it = settings.min_it,
                               .max_it = settings.max_it,
                               .patience = settings.patience,
                               .tests_norm = choice_.variant.norm != NormType::none},
                              pass.unit);
  work_->method->solve();
  return work_->iteration.latest().reason;
}

template <class T>
void KrylovSolver<T>::form_solution(Array<T> x, const Subspace<T>& left_out) const {
  Device& device = this->device();
  work_->method->form_solution();
  remove_span(device, A_->null_space(), solution(), work_->coefficient);  // A user's method need not apply M.
  remove_span(device, left_out, solution(), work_->coefficient);
  if (has_x()) {
    vector_ops<T>(device).waxpy(device, solution(), work_->unit, solution().data, x.data);
  } else if (work_->unit != 1) {
    vector_ops<T>(device).scale(device, solution(), work_->unit);
  }
}

template <class T>
void KrylovSolver<T>::end(const Settings& settings, Outcome& outcome) const {
  outcome.iterations = iterations();
  if (work_->iteration.is_out_of_time()) {
    outcome.limit = Outcome::Limit::time;
  } else if (outcome.reason == Reason::diverged_its && outcome.iterations < settings.max_it) {
    outcome.limit = Outcome::Limit::patience;
  }
  outcome.patience = settings.patience;
  outcome.preconditioner = slot_->type();
  outcome.user_has_stopped = work_->user_has_stopped;
  outcome.history = work_->iteration.end_solve();
  if (!failure_) slot_->get()->note_solve(outcome.iterations, outcome.history.back() / outcome.history.front());
}

#define KRAIT_INSTANTIATE(T)                                                                                \
  template double KrylovSolver<T>::monitored_norm_of(Array<T>, Real<T>) const;                              \
  template KrylovSolver<T>::Pass KrylovSolver<T>::pass_for(const Settings&, Real<T>, double, double) const; \
  template void KrylovSolver<T>::begin(const Settings&, Array<T>, double, const Residual&) const;           \
  template Reason KrylovSolver<T>::run(const Settings&, const Pass&) const;                                 \
  template void KrylovSolver<T>::form_solution(Array<T>, const Subspace<T>&) const;                         \
  template void KrylovSolver<T>::end(const Settings&, Outcome&) const;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
