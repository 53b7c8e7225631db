#include "solvers/automatic/fallback_solver.hpp"

#include <cmath>

#include "solvers/driver/checked_solve.hpp"
#include "solvers/driver/multi_rhs.hpp"
#include "solvers/report/explanation.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {
namespace {

// With nothing left to try, a method may take this many iterations for a digit.
constexpr int last_patience = 1000;

// The default of -ksp_max_it would stop a cheap method that is on course.
constexpr int most_cheap_iterations = 200000;

// If the first candidate keeps failing, it is still tried again after this many changes of the values.
constexpr int longest_wait = 15;

// Whether there is no point in trying another candidate.
bool is_final(const Outcome& outcome, const Settings& settings) {
  return outcome.has_converged() || outcome.user_has_stopped || outcome.limit == Outcome::Limit::time ||
         !std::isfinite(outcome.residual_norm) || settings.max_it == 0 || settings.min_it > settings.max_it;
}

}  // namespace

template <class T>
void FallbackSolver<T>::take(std::size_t candidate, const Settings& settings) {
  solver_.reset();
  current_ = candidate;
  has_left_first_ = has_left_first_ || candidate > 0;
  const Defaults& options = candidates_.at(candidate).options;
  auto solver = with_shared_errors(operators_.A->device(), [&] {
    SolverSpec spec = spec_.with(options);
    const bool is_plain_lsqr = spec.needs() == Needs::adjoint && candidates_.size() == 1;
    spec.krait_chose_preconditioner = spec.preconditioner != spec_.preconditioner && !is_plain_lsqr;
    return std::make_unique<KrylovSolver<T>>(operators_, std::move(spec));
  });
  solver->set_up(settings.reuses_preconditioner);
  solver_ = std::move(solver);
}

template <class T>
void FallbackSolver<T>::skip_failed_set_ups(const Settings& settings) {
  for (; solver_->failure() && !ran_out_of_time() && untried_ > 0; --untried_) {
    if (std::exchange(attempts_are_reported_, false)) attempts_.clear();
    const double residual = attempts_.empty() ? NAN : attempts_.back().relative_residual;
    Outcome& attempt = attempts_.emplace_back();
    attempt.reason = Reason::diverged_pc_failed, attempt.relative_residual = residual;
    attempt.failure = solver_->failure(), attempt.preconditioner = solver_->slot().pc();
    attempt.options = solver_->as_options();
    take((current_ + 1) % candidates_.size(), settings);
  }
}

template <class T>
Progress FallbackSolver<T>::progress(const Settings& settings) const {
  return {runtime(operators_.A->rows().context()).status_line, settings.deadline.seconds_left(),
          settings.deadline.interrupt()};
}

// One hard matrix must not slow down the easy ones after it, so new values go back to the first candidate. If that
// fails again, it waits for twice as many changes each time.
template <class T>
void FallbackSolver<T>::follow_values() {
  const bool is_new_list = candidates_.follow(spec_, operators_, equations_.form().is_saddle_point());
  if (is_new_list || !has_left_first_) changes_to_wait_ = next_wait_ = 0;
  if (is_new_list || (has_left_first_ && changes_to_wait_-- == 0)) {
    if (!is_new_list) changes_to_wait_ = next_wait_ = std::min(2 * next_wait_ + 1, longest_wait);
    has_left_first_ = false;
    solver_.reset();
  }
  candidates_of_ = last_change(*operators_.source);
}

template <class T>
void FallbackSolver<T>::set_up(const Settings& settings) {
  const Progress watch = progress(settings);
  operators_.A->prepare();
  const bool chooses = operators_.source && !spec_.preconditioner;
  const bool has_changed = chooses && candidates_of_ != last_change(*operators_.source);
  if (!solver_ || (has_changed && !settings.reuses_preconditioner)) {
    if (has_changed) follow_values();
    untried_ = candidates_.size() - 1;
    attempts_.clear();
  }
  solver_ ? solver_->set_up(settings.reuses_preconditioner) : take(0, settings);
  skip_failed_set_ups(settings);
}

template <class T>
void FallbackSolver<T>::forget_failure() {
  if (std::exchange(has_failed_, false)) solver_.reset();
  if (attempts_are_reported_) untried_ = candidates_.size() - 1;
}

// Returns false if there is nothing left to try.
template <class T>
bool FallbackSolver<T>::fall_back(const Outcome& outcome, Prospect prospect, Settings& settings,
                                  const Settings& given) {
  const Progress watch = progress(settings);
  if (outcome.limit == Outcome::Limit::patience && untried_ > 0 && !slow_) slow_ = current_;
  const bool was_misjudged = outcome.reason == Reason::diverged_indefinite_mat ||
                             outcome.reason == Reason::diverged_indefinite_pc || prospect == Prospect::singular;
  const bool has_other_method = was_misjudged && solver_->has_next_method();
  if (!has_other_method && untried_ == 0 && !slow_) return false;
  attempts_.push_back(outcome);
  if (has_other_method) {
    has_left_first_ = true;
    solver_->turn_to_next_method();
    solver_->set_up(settings.reuses_preconditioner);
  } else if (untried_ > 0) {
    --untried_;
    take((current_ + 1) % candidates_.size(), settings);
    skip_failed_set_ups(settings);
  } else {
    take(std::exchange(slow_, std::nullopt).value(), settings);
  }
  set_review(settings, given);
  return true;
}

template <class T>
void FallbackSolver<T>::set_review(Settings& settings, const Settings& given) {
  if (candidates_.size() == 1 || given.has_own_test()) return;
  const bool is_cheap = candidates_.at(current_).kind == Candidate::Kind::cheap;
  settings.max_it = is_cheap && !given.max_it_was_given ? most_cheap_iterations : given.max_it;
  settings.review = [this](const Course& course) {
    if (untried_ == 0) return course.since_last_digit >= last_patience;
    return candidates_.should_drop(current_, solver_->choice().method, solver_->slot().pc().value(),
                                   !solver_->is_at_first_method(), course);
  };
}

template <class T>
Settings FallbackSolver<T>::start(const Settings& given) {
  if (std::exchange(attempts_are_reported_, false)) attempts_.clear();
  slow_.reset();
  Settings settings = given;
  set_review(settings, given);
  return settings;
}

template <class T>
Check<T> FallbackSolver<T>::check_for(const Settings& settings, Task<T> task) const {
  return {equations_, settings, rigour_for(spec_, settings, solver_->choice()), task, solver_->scratch()};
}

template <class T>
Solve<T> FallbackSolver<T>::ended(const Outcome& outcome, const Settings& settings, const Check<T>& check,
                                  Task<T> task) const {
  return {*operators_.A, solver_->preconditioner(), check,   task.b,   task.x, solver_->scratch(), solver_->choice(),
          settings,      spec_.options.prefix(),    outcome, attempts_};
}

template <class T>
Outcome FallbackSolver<T>::solve(const Settings& given, Task<T> task) {
  Settings settings = start(given);
  const Check<T> check = check_for(given, task);
  Outcome outcome = solve_and_check(*solver_, check, settings, task);
  const auto prospect_now = [&] { return Diagnosis<T>(ended(outcome, given, check, task)).prospect(); };

  // Retry if the null space proves larger than assumed, unless the method has used all its iterations.
  if (check.tolerance().rigour() != Rigour::none && !is_final(outcome, given) && outcome.iterations < given.max_it &&
      !outcome.failure && equations_.find_floating_parts()) {
    settings = given;
    settings.has_guess = given.has_guess && prospect_now() == Prospect::go_on;
    return solve(settings, task);
  }

  Device& device = operators_.A->device();
  Buffer<T> best_x;  // The best iterate that a restart from zero has discarded.
  double best_distance = infinity<double>;
  while (solver_->choice().is_automatic && !is_final(outcome, given)) {
    const Prospect prospect = prospect_now();
    if (prospect == Prospect::beyond_help) break;
    if (given.deadline.has_passed(device.comm())) outcome.limit = Outcome::Limit::time;
    const std::size_t before = current_;
    if (outcome.limit == Outcome::Limit::time || !fall_back(outcome, prospect, settings, given)) break;
    settings.has_fallen_back = true;
    settings.has_guess =
        prospect == Prospect::go_on || (before == current_ && prospect != Prospect::singular) || check.b_norm() == 0;
    if (!settings.has_guess && outcome.distance < best_distance) {
      device.comm().share_errors([&] {
        best_x = Buffer<T>(device, {task.x.data, std::size_t(task.x.size)}, "a solver's vectors");
      });
      best_distance = outcome.distance;
    }
    outcome = solve_and_check(*solver_, check, settings, task);
  }
  if (outcome.has_failed() && best_distance < outcome.distance) {
    device.copy(task.x.data, best_x.data(), best_x.bytes());
    check.tolerance().report(check.read(task.x.data, solver_->residual()), outcome);
  }
  conclude(outcome, given, check, task);
  return outcome;
}

template <class T>
std::vector<std::optional<Outcome>> FallbackSolver<T>::solve_together(const Settings& given,
                                                                      std::span<const Task<T>> tasks) {
  const Settings settings = start(given);
  std::vector<std::optional<Outcome>> outcomes(tasks.size());
  solve_in_lockstep<T>(*solver_, tasks.size(), [&](const KrylovSolver<T>& copy, std::size_t k) {
    const Check<T> check = check_for(given, tasks[k]);
    Outcome outcome = solve_and_check(copy, check, settings, tasks[k]);
    if (solver_->choice().is_automatic && !is_final(outcome, given)) return;
    conclude(outcome, given, check, tasks[k]);
    outcomes[k] = std::move(outcome);
  });
  return outcomes;
}

template <class T>
void FallbackSolver<T>::conclude(Outcome& outcome, const Settings& given, const Check<T>& check, Task<T> task) {
  for (const Outcome& tried : attempts_) {
    const double residual = std::isnan(tried.relative_residual) && !given.has_guess ? 1 : tried.relative_residual;
    outcome.attempts.push_back(
        {tried.options, tried.reason, tried.iterations, residual, remark_on(tried), tried.history});
  }
  outcome.options = options_for_verdict(spec_.options.prefix(), solver_->choice(), given, check.tolerance(),
                                        equations_.is_presolved(), outcome);
  operators_.A->device().wait();
  outcome.explanation = explain(ended(outcome, given, check, task));
  attempts_are_reported_ = true;
  has_failed_ = outcome.has_failed() && ((!attempts_.empty() && untried_ == 0) || ran_out_of_time());
}

KRAIT_INSTANTIATE_CLASS(FallbackSolver)

}  // namespace krait::detail
