// Iterative refinement around a KrylovSolver. The rules for it are in solvers/verdict.
#include "solvers/driver/checked_solve.hpp"

#include <limits>

#include "solvers/driver/passes.hpp"
#include "solvers/verdict/refinement.hpp"

namespace krait::detail {
namespace {

// Reading a residual's norms also leaves the residual itself in the solver's residual().
template <class T>
struct CheckedSolve {
  using R = Real<T>;

  const KrylovSolver<T>& solver;
  const Check<T>& check;
  const Settings& settings;
  Array<T> b, x;
  Equations<T>& equations = check.equations();
  const Tolerance& tolerance = check.tolerance();
  Device& device = solver.device();
  Array<T> r = solver.residual();
  Passes<T> passes{solver, settings, {b, x}, check.b_norm(), std::bind_front(&Equations<T>::residual, &equations, b)};

  Outcome run() {
    Reading kept{};
    Pass pass = first_pass(kept);
    if (settings.has_own_test()) pass.target = -1, pass.divergence = infinity<double>;
    Refinement refinement(tolerance, kept, [&] {
      return check.is_sound(kept, x, solver.preconditioner(), solver.slot().pc(), solver.scratch());
    });
    Outcome outcome;
    for (bool is_first = true;; is_first = false) {
      outcome.reason = passes.run(pass);
      if (is_first && solver.spec().wants_spectrum) outcome.spectrum = passes.spectrum();
      const Reading tried = try_solution(outcome.reason);
      if (!is_finite(tried.residual.plain)) outcome.reason = Reason::diverged_nanorinf;

      const bool is_better = refinement.prefers(outcome.reason, tried, kept);
      if (is_better) {
        device.copy(x.data, solver.solution().data, x.size * sizeof(T));
        kept = tried;
      } else if (!passes.has_x) {
        device.zero(x.data, x.size * sizeof(T));
      }
      passes.has_x = true;
      const bool met_own_atol = outcome.reason == Reason::converged_atol_normal_equations && settings.atol_was_given;
      if (tolerance.rigour() == Rigour::none || outcome.reason == Reason::diverged_nanorinf || met_own_atol) break;

      if (!is_better) kept = read(x.data);
      const bool may_converge = passes.iterations() >= settings.min_it,
                 may_go_on = passes.iterations() < settings.max_it;
      if (refinement.ends_after({outcome.reason, tried, kept, may_converge, may_go_on}, outcome)) break;
      const double normal_rtol = pass.normal_rtol * tolerance.normal_reduction(kept) * refinement.margin();
      pass = pass_from(kept, refinement.margin());
      pass.normal_rtol = normal_rtol;
    }
    tolerance.report(kept, outcome);
    device.wait();
    passes.finish(outcome);
    return outcome;
  }

  typename Check<T>::Point point() const { return passes.has_x ? std::optional(x.data) : std::nullopt; }

  // PETSc's test is relative to b in the monitored norm, or for b = 0, to the first residual.
  Pass first_pass(Reading& start) {
    const bool is_strict = tolerance.rigour() == Rigour::strict;
    const bool follows_check =
        equations.is_presolved() || (is_strict && (check.b_norm() == 0 || tolerance.minds_null_part()));
    const double reference = follows_check ? 0 : passes.reference();
    start = read_start();
    if (follows_check) return pass_from(start, 1);

    const bool is_guessed = tolerance.yardstick().of_guess.has_value();
    R plain_norm = R(start.residual.plain);
    if (is_guessed && tolerance.minds_null_part()) {
      equations.null_vectors().remove_from(r);
      plain_norm = two_norm(device, {r});
    }
    Pass pass = passes.plan(plain_norm, reference, is_strict && !settings.atol_was_given ? 0 : settings.atol);
    if (const double reduction = tolerance.reduction(start); is_guessed && reduction < 1)
      pass.target = std::min(pass.target, std::max(reduction, settings.rtol) * pass.start);
    return pass;
  }

  // Plans a pass that reduces the monitored norm by the factor that the true residual still has to fall.
  Pass pass_from(const Reading& start, double margin) {
    check.prepare(start, point(), r);
    Pass pass = passes.plan(two_norm(device, {r}), 0, 0);
    const double distance = tolerance.distance(start), reduction = tolerance.reduction(start) * margin;
    if (distance > 0 && distance < 1) pass.divergence /= distance;
    pass.target = (reduction < 1 ? reduction : 2) * pass.start;
    return pass;
  }

  Reading read_start() {
    if (passes.has_x && !is_finite(max_norm(device, {x}))) {
      // An empty column would hide the bad entry from the residual.
      constexpr R nan = std::numeric_limits<R>::quiet_NaN();
      vector_ops<T>(device).fill(device, r, nan);
      return {{nan, nan, nan, nan}, nan};
    }
    if (equations.is_presolved() && settings.max_it > 0 && is_finite(check.b_norm())) {
      if (!passes.has_x) device.zero(x.data, x.size * sizeof(T));
      equations.impose(b, x.data, r.data);
      passes.has_x = passes.has_x || max_norm(device, {x}) != 0;
    }
    const bool needs_rounding = settings.has_fallen_back || equations.is_presolved() || tolerance.yardstick().of_guess;
    return check.read(point(), r, needs_rounding ? Check<T>::Depth::verdict : Check<T>::Depth::norms);
  }

  Reading read(const T* at) const {
    if (tolerance.rigour() == Rigour::none) return check.read(at, r, Check<T>::Depth::norms);
    Reading reading = check.read(at, r);
    LeastSquares<T>* fit = solver.least_squares();
    if (fit && is_finite(reading.residual.plain) && tolerance.judge(reading, Stage::going_on) != Verdict::met)
      reading.normal = (fit->check ? *fit->check : fit->check.emplace(*fit->adjoint)).residual(equations, b, at, r);
    return reading;
  }

  // Leaves the method's x in the solver's solution().
  Reading try_solution(Reason reason) {
    const bool is_checked = tolerance.rigour() != Rigour::none;
    const bool avoids_null_space = is_checked && tolerance.is_inconsistent();
    T* tried = passes.form_solution(avoids_null_space ? equations.null_vectors().space() : Subspace<T>{});
    if (!equations.is_presolved() || passes.iterations() == 0) {
      // Leave a named method's x unchanged, unless another pass will start from it.
      const Reading reading = read(tried);
      const bool goes_on =
          is_checked && static_cast<int>(reason) > 0 && tolerance.judge(reading, Stage::first_pass) == Verdict::missed;
      if (!goes_on || !equations.form().has_fixed_rows()) return reading;
    }
    equations.impose(b, tried, r.data);
    return read(tried);
  }
};

}  // namespace

template <class T>
Outcome solve_and_check(const KrylovSolver<T>& solver, const Check<T>& check, const Settings& settings, Task<T> task) {
  const typename LinearOperator<T>::Hold hold(solver.slot());
  Settings allowed = settings;
  if (solver.failure()) allowed.max_it = allowed.min_it = 0;
  Outcome outcome = CheckedSolve<T>{solver, check, allowed, task.b, task.x}.run();
  outcome.options = solver.as_options();
  const bool is_solved =
      check.tolerance().rigour() == Rigour::none ? outcome.true_residual_met : outcome.has_converged();
  if (solver.failure() && !is_solved && outcome.reason != Reason::diverged_nanorinf) {
    outcome.reason = Reason::diverged_pc_failed;
    outcome.failure = solver.failure();
    if (outcome.failure->cause == Failure::Cause::out_of_time)
      outcome.reason = Reason::diverged_its, outcome.limit = Outcome::Limit::time;
  }
  return outcome;
}

KRAIT_INSTANTIATE_FUNCTION(solve_and_check)

}  // namespace krait::detail
