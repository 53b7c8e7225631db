#include "solvers/automatic/fallback_solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "exec/scalar_list.hpp"
#include "solvers/automatic/candidates.hpp"
#include "solvers/report/explanation.hpp"

namespace krait::detail {
namespace {

// A rung is given up after so many iterations that gain no digit. The last gets more, and after it, the first that was
// merely slow.
constexpr int patience = 200;
constexpr int last_patience = 1000;

std::string first_sentence(const std::string& text) { return text.substr(0, text.find(". ")); }

std::string remark_on(const Outcome& outcome, const Settings& settings) {
  if (outcome.limit == Outcome::Limit::patience) return fmt::format("{} iterations gained no digit", settings.patience);
  if (outcome.was_overruled && outcome.reason == Reason::diverged_breakdown) return "the true residual stopped falling";
  switch (outcome.reason) {
    case Reason::diverged_its: return "it reached the limit of iterations";
    case Reason::diverged_indefinite_mat: return "the matrix is not definite";
    case Reason::diverged_indefinite_pc: return "the preconditioner is not definite";
    case Reason::diverged_nanorinf: return "a number overflowed";
    case Reason::diverged_dtol: return "it diverged";
    case Reason::diverged_pc_failed: return first_sentence(outcome.failure);
    default: return "it broke down";
  }
}

// Whether the user, the clock or the input has had the last word.
bool is_final(const Outcome& outcome, const Settings& settings) {
  return outcome.has_converged() || outcome.user_has_stopped || outcome.limit == Outcome::Limit::time ||
         !std::isfinite(outcome.residual_norm) || settings.max_it == 0 || settings.min_it > settings.max_it;
}

// A named method that is at its limit has no iterations left to try again with.
bool may_be_singular(const Outcome& outcome, const Settings& settings) {
  return !is_final(outcome, settings) && outcome.iterations < settings.max_it && outcome.failure.empty();
}

}  // namespace

template <class T>
Climber<T>::Climber(Equations<T>& equations, OptionReader options)
    : equations_(equations), operators_(equations.for_methods()), options_(std::move(options)), request_(options_) {}

template <class T>
void Climber<T>::step_onto(std::size_t rung, const Settings& settings) {
  scheme_.reset();
  rung_ = rung;
  const bool is_plain_lsqr = needs_of(request_) == Needs::adjoint && rungs_.size() == 1;
  const ChosenBy by = rungs_[rung].empty() || is_plain_lsqr ? ChosenBy::user : ChosenBy::krait;
  std::unique_ptr<Scheme<T>> scheme;
  operators_.A->device().comm().share_errors(
      [&] { scheme = std::make_unique<Scheme<T>>(operators_, options_.with_defaults(rungs_[rung]), by); });
  scheme->set_up(settings);
  scheme_ = std::move(scheme);
}

template <class T>
void Climber<T>::pass_failed_rungs(const Settings& settings) {
  for (; !scheme_->failure().empty() && rungs_left_ > 0; --rungs_left_) {
    if (std::exchange(attempts_are_reported_, false)) attempts_.clear();
    const double residual = attempts_.empty() ? NAN : attempts_.back().relative_residual;
    attempts_.push_back(
        {scheme_->spelled(), Reason::diverged_pc_failed, 0, residual, first_sentence(scheme_->failure()), {}});
    step_onto((rung_ + 1) % rungs_.size(), settings);
  }
}

template <class T>
void Climber<T>::set_up(const Settings& settings) {
  operators_.A->prepare();
  const bool chooses = operators_.source && request_.pc_type.empty();
  if (!scheme_ || (chooses && rungs_of_ != last_change(*operators_.source) && !settings.reuses_preconditioner)) {
    std::vector<std::string> rungs = chooses ? ladder_for(request_, *operators_.source) : std::vector<std::string>(1);
    if (chooses) rungs_of_ = last_change(*operators_.source);
    if (rungs != rungs_) scheme_.reset();
    rungs_ = std::move(rungs);
    rungs_left_ = rungs_.size() - 1;
    attempts_.clear();
  }
  scheme_ ? scheme_->set_up(settings) : step_onto(0, settings);
  pass_failed_rungs(settings);
}

template <class T>
void Climber<T>::forget_failure() {
  if (std::exchange(has_failed_, false)) scheme_.reset();
  if (attempts_are_reported_ && !rungs_.empty()) rungs_left_ = rungs_.size() - 1;
}

// Returns false if there is nothing left to try.
template <class T>
bool Climber<T>::move_on(const Outcome& outcome, Prospect prospect, Settings& settings) {
  const Attempt attempt{
      outcome.options, outcome.reason, outcome.iterations, outcome.relative_residual, remark_on(outcome, settings),
      outcome.history};
  if (outcome.limit == Outcome::Limit::patience && settings.patience == patience && !slow_rung_) slow_rung_ = rung_;
  const bool was_misjudged = outcome.reason == Reason::diverged_indefinite_mat ||
                             outcome.reason == Reason::diverged_indefinite_pc || prospect == Prospect::singular;
  if (was_misjudged && scheme_->turn_to_next_method()) {
    attempts_.push_back(attempt);
    scheme_->set_up(settings);
  } else if (rungs_left_ > 0) {
    attempts_.push_back(attempt);
    --rungs_left_;
    step_onto((rung_ + 1) % rungs_.size(), settings);
    pass_failed_rungs(settings);
    if (rungs_left_ == 0 && settings.patience > 0) settings.patience = last_patience;
  } else if (slow_rung_) {
    attempts_.push_back(attempt);
    settings.patience = last_patience;
    step_onto(*std::exchange(slow_rung_, std::nullopt), settings);
  } else {
    return false;
  }
  return true;
}

template <class T>
Solve<T> Climber<T>::ended(const Outcome& outcome, const Settings& settings, const Check<T>& check,
                           Task<T> task) const {
  return {scheme_->matrix(), scheme_->applied(), check,  task.b, task.x, scheme_->engine().scratch(), scheme_->choice(),
          settings,          options_.prefix(),  outcome};
}

template <class T>
Check<T> Climber<T>::check_for(const Settings& settings, bool has_own_test, Task<T> task) const {
  return {equations_, settings, rigour_for(request_, settings, scheme_->choice(), has_own_test), task,
          scheme_->engine().scratch()};
}

template <class T>
Outcome Climber<T>::solve(const Settings& given, const Callbacks& callbacks, const Deadline& deadline, Task<T> task) {
  if (std::exchange(attempts_are_reported_, false)) attempts_.clear();
  slow_rung_.reset();
  Settings settings = given;
  settings.patience = rungs_.size() > 1 && !callbacks.stopping_test ? patience : 0;
  const Check<T> check = check_for(given, callbacks.stopping_test != nullptr, task);
  Outcome outcome = scheme_->solve(settings, callbacks, deadline, check, task);
  if (check.tolerance().rigour() != Rigour::none && may_be_singular(outcome, given) &&
      equations_.find_floating_parts()) {
    settings = given;
    settings.has_guess =
        given.has_guess && Diagnosis<T>(ended(outcome, given, check, task)).prospect() == Prospect::go_on;
    return solve(settings, callbacks, deadline, task);
  }

  const Array<T> x = task.x;
  Device& device = operators_.A->device();
  const Communicator& comm = device.comm();
  std::optional<Kept> best;
  while (scheme_->choice().is_automatic && !is_final(outcome, given)) {
    const Prospect prospect = Diagnosis<T>(ended(outcome, given, check, task)).prospect();
    if (prospect == Prospect::beyond_help) break;
    if (deadline.has_passed(comm)) outcome.limit = Outcome::Limit::time;
    const std::size_t rung = rung_;
    if (outcome.limit == Outcome::Limit::time || !move_on(outcome, prospect, settings)) break;
    settings.has_fallen_back = true;
    settings.has_guess =
        prospect == Prospect::go_on || (rung == rung_ && prospect != Prospect::singular) || check.b_norm() == 0;
    if (!settings.has_guess && (!best || outcome.distance < best->distance)) {
      comm.share_errors([&] {
        best = {Buffer<T>(device, {x.data, std::size_t(x.size)}, "a solver's vectors"), outcome.distance};
      });
    }
    outcome = scheme_->solve(settings, callbacks, deadline, check, task);
  }
  if (best && outcome.has_failed() && best->distance < outcome.distance) {
    device.copy(x.data, best->x.data(), best->x.bytes());
    check.tolerance().report(check.read(x.data, scheme_->engine().scratch()[1]), outcome);
  }
  conclude(outcome, given, check, task);
  return outcome;
}

template <class T>
std::vector<std::optional<Outcome>> Climber<T>::solve_abreast(const Settings& given, const Deadline& deadline,
                                                              std::span<const Task<T>> tasks) {
  if (std::exchange(attempts_are_reported_, false)) attempts_.clear();
  Settings settings = given;
  settings.patience = rungs_.size() > 1 ? patience : 0;
  std::vector<std::optional<Check<T>>> checks(tasks.size());
  const auto start_check = [&](std::size_t k) -> const Check<T>& {
    return checks[k].emplace(check_for(given, false, tasks[k]));
  };
  std::vector<std::optional<Outcome>> outcomes(tasks.size());
  for (std::size_t k = 0; Outcome & outcome : scheme_->solve_abreast(settings, deadline, tasks, start_check)) {
    if (!scheme_->choice().is_automatic || is_final(outcome, given)) {
      conclude(outcome, given, checks[k].value(), tasks[k]);
      outcomes[k] = std::move(outcome);
    }
    ++k;
  }
  return outcomes;
}

template <class T>
void Climber<T>::conclude(Outcome& outcome, const Settings& given, const Check<T>& check, Task<T> task) {
  for (Attempt& attempt : attempts_) {
    if (std::isnan(attempt.relative_residual) && !given.has_guess) attempt.relative_residual = 1;
  }
  // Pasted back, these would be named methods: with no presolve, a milder check, and a lower limit on divergence.
  const auto add_if = [&](bool holds, const std::string& option) {
    if (holds) outcome.options += fmt::format(" -{}{}", options_.prefix(), option);
  };
  const Tolerance& tolerance = check.tolerance();
  add_if(equations_.is_presolved(), "ksp_presolve");
  add_if(tolerance.rigour() == Rigour::strict && (outcome.was_refined || tolerance.minds_null_part()),
         "ksp_convergence_test strict");
  add_if(given.test == Checking::petsc, "ksp_convergence_test petsc");
  add_if(scheme_->choice().is_automatic && std::ranges::max(outcome.history) > 1e3 * outcome.history.front(),
         fmt::format("ksp_divtol {:g}", given.divtol(true)));
  operators_.A->device().wait();
  outcome.attempts = attempts_;
  outcome.explanation = explain(ended(outcome, given, check, task));
  attempts_are_reported_ = true;
  has_failed_ = outcome.has_failed() && !attempts_.empty() && rungs_left_ == 0;
}

#define KRAIT_INSTANTIATE(T) template class Climber<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
