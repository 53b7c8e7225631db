#include "solvers/verdict/tolerance.hpp"

#include <algorithm>

namespace krait::detail {
namespace {

// In units of Reading::rounding, the correctly rounded solution leaves a residual of about 1/6. The check accepts
// least_roundings, and a method aims for aimed_roundings.
constexpr double least_roundings = 0.5;
constexpr double aimed_roundings = 0.1;

// The norms of a well-scaled system differ a little by chance. That is not worth a restart.
constexpr double scaled_slack = 2;

constexpr double Norms::*all_norms[] = {&Norms::plain, &Norms::reduced, &Norms::scaled, &Norms::symmetrised};

double ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

}  // namespace

Rigour rigour_for(const SolverSpec& spec, const Settings& settings, const MethodChoice& choice) {
  if (settings.has_own_test() || spec.norm == NormType::none || settings.test == Checking::petsc) return Rigour::none;
  if (choice.is_automatic || settings.test == Checking::strict) return Rigour::strict;
  const bool claims_nothing = choice.method == Ksp::preonly && !about(spec.preconditioner).solves_directly;
  return claims_nothing ? Rigour::none : Rigour::usual;
}

// The default -ksp_atol is unrelated to the problem's units, so it is ignored here.
Tolerance::Tolerance(const Settings& settings, Rigour rigour, const Yardstick& yardstick)
    : rigour_(rigour),
      yardstick_(yardstick),
      rtol_(settings.rtol),
      atol_(settings.atol_was_given ? settings.atol : yardstick.least_normal),
      reference_(yardstick.of_b) {
  for (const auto norm : all_norms) {
    const double of_guess = yardstick.of_guess ? *yardstick.of_guess.*norm : 0;
    if (of_guess > 0 && settings.reference == Reference::first_residual)
      reference_.*norm = std::max(of_guess, reference_.*norm);
    const double reference = of_guess > 0 ? std::min(of_guess, reference_.*norm) : reference_.*norm;
    const bool is_in_users_units = norm == &Norms::plain || norm == &Norms::reduced;
    target_.*norm = std::max(rtol_ * reference, is_in_users_units ? atol_ : yardstick.least_normal);
  }
}

bool Tolerance::is_inconsistent() const {
  return yardstick_.null_part > slack() * std::max(rtol_ * yardstick_.of_b.reduced, atol_);
}

Norms Tolerance::allowed(const Reading& x, Norms target, double roundings) const {
  // If rounding error puts the plain tolerance out of reach, use the reduced system's tolerance.
  if (roundings * x.rounding.plain > target.plain) target.plain = std::max(target.plain, target.reduced);
  if (yardstick_.null_part > target_.plain) target.plain = infinity<double>;
  for (const auto norm : all_norms) target.*norm = std::max(target.*norm, roundings * x.rounding.*norm);

  // An absolute tolerance is in the units of the equations as they are written.
  if (x.residual.reduced <= slack() * atol_) target.scaled = target.symmetrised = infinity<double>;
  return target;
}

Verdict Tolerance::judge(const Reading& x, Stage stage) const {
  const double granted = stage == Stage::going_on ? 1 : slack();
  if (x.normal && x.normal->norm <= granted * rtol_ * x.normal->terms) return Verdict::met;
  const bool plain_is_blind = stage == Stage::first_pass && yardstick_.is_skewed;
  const double of_scaled = std::max(plain_is_blind ? 1 : granted, rigour_ == Rigour::strict ? scaled_slack : 1);
  const Norms target{granted * target_.plain, granted * target_.reduced, of_scaled * target_.scaled,
                     of_scaled * target_.symmetrised};
  const bool is_hopeful = rigour_ == Rigour::strict && stage != Stage::stalled;
  const Norms limit = allowed(x, target, is_hopeful ? least_roundings : settled_roundings);
  if (!std::ranges::all_of(all_norms, [&](auto norm) { return x.residual.*norm <= limit.*norm; }))
    return Verdict::missed;
  if (is_inconsistent()) return Verdict::inconsistent;

  const bool one_is_met = x.residual.reduced <= slack() * std::max(rtol_ * reference_.reduced, atol_) ||
                          x.residual.scaled <= slack() * std::max(rtol_ * reference_.scaled, yardstick_.least_normal);
  return one_is_met ? Verdict::met : Verdict::all_rounding;
}

double Tolerance::reduction(const Reading& x) const {
  const Norms enough = allowed(x, target_, least_roundings);
  double factor = 1;
  for (const auto norm : all_norms) {
    if (x.residual.*norm <= enough.*norm) continue;
    const bool is_rounding = enough.*norm <= least_roundings * x.rounding.*norm;
    const double aim = is_rounding ? std::max(target_.*norm, aimed_roundings * x.rounding.*norm) : enough.*norm;
    factor = std::min(factor, aim / x.residual.*norm);
  }
  return factor;
}

double Tolerance::normal_reduction(const Reading& x) const {
  return x.normal && x.normal->norm > 0 ? std::min(1.0, rtol_ * x.normal->terms / x.normal->norm) : 1;
}

double Tolerance::distance(const Reading& x) const {
  const double reduced = ratio(x.residual.reduced, yardstick_.of_b.reduced);
  const double scaled = ratio(x.residual.scaled, yardstick_.of_b.scaled);
  const bool reduced_counts = x.residual.reduced > settled_roundings * x.rounding.reduced;
  const bool scaled_counts = x.residual.scaled > settled_roundings * x.rounding.scaled;
  if (!reduced_counts && !scaled_counts) return std::min(reduced, scaled);
  return std::max(reduced_counts ? reduced : 0, scaled_counts ? scaled : 0);
}

bool Tolerance::is_all_rounding(const Reading& x) const {
  return x.residual.reduced <= settled_roundings * x.rounding.reduced &&
         x.residual.scaled <= settled_roundings * x.rounding.scaled;
}

bool Tolerance::hides_light_rows(const Reading& x) const {
  return x.residual.reduced <= settled_roundings * x.rounding.reduced && !is_all_rounding(x);
}

bool Tolerance::has_run_off(const Reading& x) const {
  return x.rounding.scaled > 1e4 * yardstick_.epsilon * yardstick_.of_b.scaled &&
         settled_roundings * x.rounding.scaled > target_.scaled;
}

void Tolerance::report(const Reading& x, Outcome& outcome) const {
  outcome.residual_norm = x.residual.plain;
  outcome.relative_residual = ratio(x.residual.plain, yardstick_.of_b.plain);
  // Least squares weighs the rows as they are written.
  const bool is_fit = x.normal && outcome.has_converged();
  outcome.scaled_residual = is_fit ? outcome.relative_residual : ratio(x.whole_scaled, yardstick_.of_b.scaled);
  outcome.distance = distance(x);
  outcome.true_residual_met = x.residual.plain <= plain_target() && outcome.reason != Reason::diverged_nanorinf;

  // A presolved system's norms are in other units, so its method knows no absolute tolerance.
  const bool met_atol = rigour_ == Rigour::strict && x.residual.plain < atol_;
  if (met_atol && outcome.reason == Reason::converged_rtol) outcome.reason = Reason::converged_atol;
}

}  // namespace krait::detail
