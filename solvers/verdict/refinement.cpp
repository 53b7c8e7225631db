#include "solvers/verdict/refinement.hpp"

#include <algorithm>

namespace krait::detail {
namespace {

// A pass is fruitless if it halves none of the norms.
constexpr int most_fruitless_passes = 3;

bool has_converged(Reason reason) { return static_cast<int>(reason) > 0; }

bool lowers(double& least, double norm) {
  const bool is_halved = norm < least / 2;
  least = std::min(least, norm);
  return is_halved;
}

}  // namespace

bool Refinement::prefers(Reason reason, const Reading& tried, const Reading& before) const {
  if (!is_finite(tried.residual.plain)) return false;
  const Rigour rigour = tolerance_.rigour();
  const bool is_spoilt = reason == Reason::diverged_breakdown || reason == Reason::diverged_nanorinf;
  if (rigour == Rigour::none && !is_spoilt) return true;

  // If x has grown a thousandfold without reducing the residual, it has only moved along a null space.
  const bool has_grown = before.rounding.scaled > 0 && tried.rounding.scaled > 1000 * before.rounding.scaled;
  const double distance = tolerance_.distance(before);
  if (has_grown && tolerance_.has_run_off(tried) && distance < 0.5 && tolerance_.distance(tried) > distance / 2)
    return false;
  if (has_converged(reason)) {
    return tried.residual.reduced <= before.residual.reduced || tried.residual.scaled <= before.residual.scaled ||
           tolerance_.judge(tried, Stage::first_pass) == Verdict::met;
  }
  // If the user named the method, return its unconverged iterate even when the guess was better.
  const bool is_users = rigour == Rigour::usual && passes_ == 0 && !is_spoilt &&
                        (reason == Reason::diverged_its || !tolerance_.is_inconsistent());
  return is_users || tolerance_.distance(tried) <= distance;
}

void Refinement::count(const Pass& pass) {
  const Reading& x = pass.kept;
  bool has_gained = lowers(least_.residual.reduced, x.residual.reduced);
  has_gained = lowers(least_.residual.scaled, x.residual.scaled) || has_gained;
  has_gained = lowers(least_.residual.symmetrised, x.residual.symmetrised) || has_gained;
  if (!least_.normal) least_.normal = x.normal;
  if (x.normal && least_.normal) has_gained = lowers(least_.normal->norm, x.normal->norm) || has_gained;
  if (passes_++ > 0 && !has_gained) ++fruitless_;
  if (has_converged(pass.reason)) {
    claim_ = pass.reason;
  } else if (!failure_) {
    failure_ = pass.reason;
  }
}

std::optional<Reason> Refinement::reason_to_end(const Pass& pass, Outcome& outcome) const {
  const bool is_strict = tolerance_.rigour() == Rigour::strict, has_failed = !has_converged(pass.reason);
  const bool has_stalled = has_failed || fruitless_ > 0 || !pass.may_go_on;
  const Stage stage = has_stalled ? Stage::stalled : passes_ > 1 ? Stage::going_on : Stage::first_pass;
  const Reason failure = failure_.value_or(Reason::diverged_breakdown);
  const bool is_judged = claim_ || (is_strict && pass.may_converge);
  switch (is_judged ? tolerance_.judge(pass.kept, stage) : Verdict::missed) {
    case Verdict::met: return claim_.value_or(Reason::converged_rtol);
    case Verdict::inconsistent: return failure;
    case Verdict::all_rounding:
      if (is_strict) return has_stalled ? std::optional(failure) : std::nullopt;
      outcome.has_run_off = !is_sound_();
      return outcome.has_run_off ? failure : claim_;
    case Verdict::missed: break;
  }
  outcome.has_run_off = !has_failed && tolerance_.is_all_rounding(pass.tried) && tolerance_.distance(pass.tried) > 1;
  if (outcome.has_run_off || fruitless_ == most_fruitless_passes) return failure;

  // A named method's first pass used b unchanged. A second, without b's null-space part, can still find the best x.
  const bool tries_again =
      !is_strict && passes_ == 1 && tolerance_.is_inconsistent() && pass.reason != Reason::diverged_its;
  return has_failed && !tries_again ? std::optional(pass.reason) : std::nullopt;
}

bool Refinement::ends_after(const Pass& pass, Outcome& outcome) {
  count(pass);
  std::optional<Reason> reason = reason_to_end(pass, outcome);
  if (!reason && !pass.may_go_on) reason = Reason::diverged_its;
  if (!reason) return false;
  outcome.reason = *reason;
  outcome.was_overruled = claim_ && outcome.has_failed();
  outcome.was_refined = passes_ > 1 || *reason != pass.reason;
  return true;
}

}  // namespace krait::detail
