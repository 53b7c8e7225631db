#include "solvers/driver/checked_solve.hpp"

#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/matrix/matrix.hpp"
#include "solvers/driver/projected.hpp"
#include "solvers/report/view.hpp"
#include "solvers/verdict/refinement.hpp"

namespace krait::detail {
namespace {

// Rescaling is exact but costs a pass, so a moderate size stays as it is.
template <class R>
R unit_for(R size) {
  return size > R(0x1p-16) && size < R(0x1p16) ? R{1} : power_of_two_near(size);
}

}  // namespace

template <class T>
Engine<T>::Engine(const LinearOperator<T>& A, const LinearOperator<T>& M, const LinearOperator<T>* adjoint,
                  const Choice& choice, const OptionReader& options)
    : A_(A),
      M_(M),
      adjoint_(adjoint),
      choice_(choice),
      prefix_(options.prefix()),
      matrix_version_(A.version()),
      preconditioner_version_(M.version()),
      device_(A.device()),
      ops_(vector_ops<T>(device_)),
      rhs_(device_, A.local_rows(), "a solver's vectors"),
      work_(device_, std::max(A.rows().local_size(), A.columns().local_size()), "a solver's vectors"),
      coefficient_(device_, 1, "a null space"),
      iteration_(device_, static_cast<Local>(A.rows().size() / device_.comm().size()),
                 M.launches_many_kernels() ? Loop::Body::many_kernels : Loop::Body::few_kernels,
                 A.can_be_recorded() && M.can_be_recorded() ? Loop::Mode::recorded : Loop::Mode::eager,
                 runtime(A.rows().context()).status_line),
      method_(
          find_krylov<T>(device_.backend(), choice.ksp_type)
              .make({A, M, choice.variant, iteration_, rhs_.data(), work_.data(), adjoint, choice.estimates_spectrum},
                    options)) {}

template <class T>
typename Engine<T>::Scaled Engine<T>::scale_residual(R plain_norm) const {
  Scaled scaled{1, plain_norm};
  const auto rescale = [&] {
    const R unit = unit_for(scaled.norm);
    if (unit != 1) ops_.scale(device_, array_of(rhs_), 1 / unit);
    scaled = {scaled.unit * unit, scaled.norm / unit};
  };
  rescale();
  const NormType norm = choice_.variant.formula;
  if (norm == NormType::unpreconditioned || norm == NormType::none) return scaled;
  M_.apply(rhs_.data(), work_.data());
  if (norm == NormType::preconditioned) {
    scaled.norm = two_norm(device_, {solution()});
  } else if (const T rz = global_sum(device_, ops_.dot(device_, array_of(rhs_), work_.data())); rz != T{}) {
    scaled.norm = std::sqrt(abs(rz));  // Where it is 0, M is indefinite, which the method will report.
  }
  rescale();
  return scaled;
}

template <class T>
double Engine<T>::monitored_norm_of(Array<T> b, R plain_norm) const {
  if (plain_norm == 0 || choice_.variant.norm == NormType::none) return 0;
  device_.copy(rhs_.data(), b.data, rhs_.bytes());
  return scale_residual(plain_norm).size();
}

template <class T>
Reason Engine<T>::run(const Settings& settings, const Pass& pass) {
  unit_ = pass.residual.unit;
  ConvergenceTest<R> start;
  start.target = static_cast<R>(pass.target / unit_);
  start.atol = static_cast<R>(pass.atol / unit_);
  start.rtol = static_cast<R>(pass.normal_rtol);
  start.divergence = static_cast<R>(pass.divergence / unit_);
  start.min_it = settings.min_it;
  start.max_it = settings.max_it;
  start.patience = settings.patience;
  start.tests_norm = choice_.variant.norm != NormType::none;
  iteration_.begin_pass(start, unit_);
  method_->solve();
  return iteration_.latest().reason;
}

// Leaves x plus the method's correction in work_.
template <class T>
void Engine<T>::form_solution(Array<T> x, const NullVectors<T>* left_out) {
  method_->form_solution();
  remove_span(device_, A_.null_space(), solution(), coefficient_);  // A user's method need not apply M.
  if (left_out) left_out->remove_from(solution());
  if (x_counts_) {
    ops_.waxpy(device_, solution(), unit_, work_.data(), x.data);
  } else if (unit_ != 1) {
    ops_.scale(device_, solution(), unit_);
  }
}

// Leaves the residual in rhs_.
template <class T>
Reading Engine<T>::read(const Check<T>& check, Array<T> b, const T* x) {
  const Tolerance& tolerance = check.tolerance();
  if (tolerance.rigour() == Rigour::none) return check.read(x, array_of(rhs_), Check<T>::Depth::norms);
  Reading reading = check.read(x, array_of(rhs_));
  if (adjoint_ && is_finite(reading.residual.plain) && tolerance.judge(reading, Stage::going_on) != Verdict::met) {
    if (!normal_equations_) normal_equations_.emplace(*as_matrix(*adjoint_));
    reading.normal = normal_equations_->residual(check.equations(), b, x, array_of(rhs_));
  }
  return reading;
}

// Leaves the method's x in work_.
template <class T>
Reading Engine<T>::try_solution(const Check<T>& check, Task<T> task, Reason reason) {
  const Equations<T>& equations = check.equations();
  const Tolerance& tolerance = check.tolerance();
  const bool is_checked = tolerance.rigour() != Rigour::none;
  form_solution(task.x, is_checked && tolerance.is_inconsistent() ? &equations.null_vectors() : nullptr);
  const auto read_once_imposed = [&] {
    equations.impose(task.b, work_.data(), rhs_.data());
    return read(check, task.b, work_.data());
  };
  if (equations.is_presolved() && iteration_.latest().iterations > 0) return read_once_imposed();

  // A named method's x stays as it is, unless the check is to go on from it.
  const Reading reading = read(check, task.b, work_.data());
  const bool goes_on =
      is_checked && static_cast<int>(reason) > 0 && tolerance.judge(reading, Stage::first_pass) == Verdict::missed;
  return goes_on && equations.form().has_fixed_rows() ? read_once_imposed() : reading;
}

template <class T>
typename Iteration<Real<T>>::Monitor Engine<T>::monitor(const Settings& settings, const Callbacks& callbacks,
                                                        Array<T> x, double b_norm, const Residual& residual_of) {
  const bool prints = settings.prints_norms || settings.prints_true_residuals;
  if (!prints && !callbacks.monitor && !callbacks.stopping_test) return nullptr;
  return [this, &settings, &callbacks, x, b_norm, residual_of, prints](int iteration, double norm) {
    std::string text = iteration == 0 ? monitor_heading(prefix_) : "";
    if (settings.prints_norms) text += norm_line(iteration, norm);
    if (settings.prints_true_residuals) {
      form_solution(x);
      residual_of(work_.data(), monitored_residual_.data());
      const double true_norm = two_norm(device_, {array_of(monitored_residual_)});
      text += true_residual_line(iteration, choice_.variant.norm, norm, true_norm, b_norm);
    }
    if (prints && device_.comm().rank() == 0) print_now(text);

    Reason verdict = Reason::iterating;
    if (!callbacks.monitor && !callbacks.stopping_test) return verdict;
    device_.comm().share_errors_or_abort([&] {
      const NoTraps::Pause users_traps;
      if (callbacks.monitor) callbacks.monitor(iteration, norm);
      if (callbacks.stopping_test) verdict = callbacks.stopping_test(iteration, norm);
    });
    verdict = device_.comm().broadcast(verdict, 0);
    if (verdict != Reason::iterating) user_has_stopped_ = true;
    return verdict;
  };
}

template <class T>
void Engine<T>::begin(const Settings& settings, typename Iteration<R>::Monitor monitor, const Deadline& deadline) {
  x_counts_ = settings.has_guess;
  user_has_stopped_ = false;
  device_.comm().share_errors([&] {
    if (settings.prints_true_residuals && monitored_residual_.size() == 0) {
      monitored_residual_ = Buffer<T>(device_, rhs_.size(), "the monitor's residual");
    }
    iteration_.begin_solve(std::move(monitor), deadline);
  });
}

// Leaves the residual in rhs_.
template <class T>
Reading Engine<T>::read_start(const Settings& settings, const Check<T>& check, Task<T> task) {
  const auto [b, x] = task;
  const Equations<T>& equations = check.equations();
  if (x_counts_ && !is_finite(max_norm(device_, {x}))) {
    // An empty column would hide the bad entry from the residual.
    constexpr R nan = std::numeric_limits<R>::quiet_NaN();
    ops_.fill(device_, array_of(rhs_), nan);
    return {{nan, nan, nan, nan}, nan};
  }
  if (equations.is_presolved() && settings.max_it > 0 && is_finite(check.b_norm())) {
    if (!std::exchange(x_counts_, true)) device_.zero(x.data, x.size * sizeof(T));
    equations.impose(b, x.data, rhs_.data());
  }
  const bool needs_rounding =
      settings.has_fallen_back || equations.is_presolved() || check.tolerance().yardstick().of_guess;
  return check.read(point(x), array_of(rhs_), needs_rounding ? Check<T>::Depth::verdict : Check<T>::Depth::norms);
}

// A pass that lowers the monitored norm by as much as the check still asks for. The residual is in rhs_.
template <class T>
typename Engine<T>::Pass Engine<T>::pass_from(const Settings& settings, const Check<T>& check, const Reading& start,
                                              Array<T> x, double margin) const {
  const Tolerance& tolerance = check.tolerance();
  check.prepare(start, point(x), array_of(rhs_));
  const Scaled residual = scale_residual(two_norm(device_, {array_of(rhs_)}));
  const double norm = residual.size(), distance = tolerance.distance(start);
  const double reference = distance > 0 && distance < 1 ? norm / distance : norm;
  const double reduction = tolerance.reduction(start);
  return {residual, reduction * margin < 1 ? reduction * margin * norm : 2 * norm,
          settings.divtol(choice_.is_automatic) * reference, 0, settings.rtol};
}

// PETSc's test is relative to b in the monitored norm, or for b = 0, to the first residual.
template <class T>
typename Engine<T>::Pass Engine<T>::first_pass(const Settings& settings, const Check<T>& check, Task<T> task,
                                               Reading& start) {
  const Tolerance& tolerance = check.tolerance();
  const bool is_strict = tolerance.rigour() == Rigour::strict;
  const bool follows_check =
      check.equations().is_presolved() || (is_strict && (check.b_norm() == 0 || tolerance.minds_null_part()));
  const bool is_guessed = tolerance.yardstick().of_guess.has_value();
  double reference = x_counts_ && !follows_check ? monitored_norm_of(task.b, R(check.b_norm())) : 0;
  start = read_start(settings, check, task);
  if (follows_check) return pass_from(settings, check, start, task.x, 1);

  R plain_norm = R(start.residual.plain);
  if (is_guessed && tolerance.minds_null_part()) {
    check.equations().null_vectors().remove_from(array_of(rhs_));
    plain_norm = two_norm(device_, {array_of(rhs_)});
  }
  const Scaled residual = scale_residual(plain_norm);
  const double norm = residual.size();
  if (reference == 0) reference = norm;
  const double atol = is_strict && !settings.atol_was_given ? 0 : settings.atol;
  double target = std::max(settings.rtol * reference, atol);
  if (const double reduction = tolerance.reduction(start); is_guessed && reduction < 1) {
    target = std::min(target, std::max(reduction, settings.rtol) * norm);
  }
  return {residual, target, settings.divtol(choice_.is_automatic) * reference, atol, settings.rtol};
}

template <class T>
Outcome Engine<T>::solve(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline,
                         const Check<T>& check, Task<T> task) {
  const Array<T> x = task.x;
  const Tolerance& tolerance = check.tolerance();
  const auto residual_of = [&](const T* at, T* r) { check.equations().residual(task.b, at, r); };
  begin(settings, monitor(settings, callbacks, x, check.b_norm(), residual_of), deadline);

  Reading kept{};
  Pass pass = first_pass(settings, check, task, kept);
  if (callbacks.stopping_test) pass.target = -1, pass.divergence = infinity<double>;
  Refinement refinement(tolerance, kept, [&] { return check.is_sound(kept, x, M_, scratch()); });
  Outcome outcome;
  for (bool is_first = true;; is_first = false) {
    outcome.reason = run(settings, pass);
    if (is_first && choice_.estimates_spectrum) {
      auto [eigenvalues, condition] = method_->spectrum();
      outcome.eigenvalues = std::move(eigenvalues);
      outcome.condition = condition;
    }
    const Reading tried = try_solution(check, task, outcome.reason);
    if (!is_finite(tried.residual.plain)) outcome.reason = Reason::diverged_nanorinf;

    const bool is_better = refinement.prefers(outcome.reason, tried, kept);
    if (is_better) {
      device_.copy(x.data, work_.data(), x.size * sizeof(T));
      kept = tried;
    } else if (!x_counts_) {
      device_.zero(x.data, x.size * sizeof(T));
    }
    x_counts_ = true;
    const bool met_own_atol = outcome.reason == Reason::converged_atol_normal_equations && settings.atol_was_given;
    if (tolerance.rigour() == Rigour::none || outcome.reason == Reason::diverged_nanorinf || met_own_atol) break;

    if (!is_better) kept = read(check, task.b, x.data);
    const int iterations = iteration_.latest().iterations;
    const bool may_converge = iterations >= settings.min_it, may_go_on = iterations < settings.max_it;
    if (refinement.ends_after({outcome.reason, tried, kept, may_converge, may_go_on}, outcome)) break;
    const double normal_rtol = pass.normal_rtol * tolerance.normal_reduction(kept) * refinement.margin();
    pass = pass_from(settings, check, kept, x, refinement.margin());
    pass.normal_rtol = normal_rtol;
  }
  tolerance.report(kept, outcome);
  close(outcome, settings);
  return outcome;
}

// Fills in the rest of an Outcome that has its reason.
template <class T>
void Engine<T>::close(Outcome& outcome, const Settings& settings) {
  device_.wait();
  outcome.iterations = iteration_.latest().iterations;
  if (iteration_.is_out_of_time()) {
    outcome.limit = Outcome::Limit::time;
  } else if (outcome.reason == Reason::diverged_its && outcome.iterations < settings.max_it) {
    outcome.limit = Outcome::Limit::patience;
  }
  outcome.user_has_stopped = user_has_stopped_;
  outcome.history = iteration_.end_solve();
}

template <class T>
Outcome Engine<T>::solve_inner(const Settings& settings, Array<T> b, Array<T> x) {
  const Callbacks none;
  const auto residual_of = [this, b](const T* at, T* r) {
    A_.apply(at, r);
    ops_.waxpy(device_, {r, b.size}, T{-1}, r, b.data);
  };
  const R b_norm = two_norm(device_, {b});
  begin(settings, monitor(settings, none, x, b_norm, residual_of), Deadline());
  double reference = x_counts_ ? monitored_norm_of(b, b_norm) : 0;
  x_counts_ ? residual_of(x.data, rhs_.data()) : device_.copy(rhs_.data(), b.data, rhs_.bytes());
  const Scaled residual = scale_residual(x_counts_ ? two_norm(device_, {array_of(rhs_)}) : b_norm);
  if (reference == 0) reference = residual.size();

  // The outer method has scaled b, so an absolute tolerance means nothing unless the user has named one.
  const double atol = settings.atol_was_given ? settings.atol : 0;
  Outcome outcome;
  outcome.reason = run(settings, {residual, std::max(settings.rtol * reference, atol),
                                  settings.divtol(choice_.is_automatic) * reference, atol, settings.rtol});
  form_solution(x);
  device_.copy(x.data, work_.data(), x.size * sizeof(T));
  outcome.iterations = iteration_.latest().iterations;
  outcome.history = iteration_.end_solve();
  return outcome;
}

#define KRAIT_INSTANTIATE(T) template class Engine<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
