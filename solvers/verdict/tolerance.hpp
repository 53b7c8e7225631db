// The acceptance test for a solution; docs/solving.md gives the rules. It works on norms only, never on vectors.
#pragma once

#include <optional>

#include "linalg/form/row_form.hpp"
#include "solvers/interface/outcome.hpp"
#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// The residual of the normal equations, A^H r, with the columns scaled and its rounding left out.
struct NormalResidual {
  double norm;
  double terms;  // The same norm of |A^H| |r|, in which nothing cancels.
};

// The residual norms of one x.
struct Reading {
  Norms residual;       // All but the plain norm omit b's null-space part, if that matters.
  double whole_scaled;  // The scaled norm, with that part included.
  Norms rounding = {};  // Norms of eps (|b| + |A| |x|). They are zero unless a decision needs them.
  std::optional<NormalResidual> normal = {};
};

enum class Rigour {
  none,    // The method's own test decides.
  usual,   // The method's test decides, unless x misses the tolerance by more than ten times.
  strict,  // x must meet the tolerance.
};

Rigour rigour_for(const SolverSpec& spec, const Settings& settings, const MethodChoice& choice);

// The stage of the refinement. The check is strictest while further passes still make progress.
enum class Stage {
  first_pass,
  going_on,
  stalled,
};

enum class Verdict {
  missed,
  met,
  all_rounding,  // x misses the tolerance, but its residual is all rounding error.
  inconsistent,  // x misses the tolerance only because of b's null-space part.
};

// What a solve's residuals are measured against.
struct Yardstick {
  Norms of_b;                     // All but the plain one are taken once the fixed unknowns have their values.
  std::optional<Norms> of_guess;  // The guess's residual, if the solve must also reduce that by rtol.
  double null_part;               // The norm of b's component in the null space.
  bool is_skewed;                 // Whether row scaling or boundary rows make the plain norm misleading.
  double epsilon;
  double least_normal;
};

class Tolerance {
 public:
  // A stalled method may leave a residual of this many times Reading::rounding.
  static constexpr double settled_roundings = 10;

  Tolerance(const Settings& settings, Rigour rigour, const Yardstick& yardstick);

  Rigour rigour() const { return rigour_; }
  const Yardstick& yardstick() const { return yardstick_; }

  // For the plain residual, as the options state it.
  double plain_target() const { return std::max(rtol_ * reference_.plain, atol_); }

  bool is_inconsistent() const;
  bool minds_null_part() const { return yardstick_.null_part > 0.01 * target_.reduced; }

  Verdict judge(const Reading& x, Stage stage) const;

  // The factors by which the residual, and that of the normal equations, have still to fall.
  double reduction(const Reading& x) const;
  double normal_reduction(const Reading& x) const;

  // For comparing two x: the larger of the reduced and scaled relative residuals that are above rounding level.
  double distance(const Reading& x) const;

  bool is_all_rounding(const Reading& x) const;

  // Whether rounding error in the large rows hides the residual of the small ones.
  bool hides_light_rows(const Reading& x) const;

  // Whether x is so large that its rounding alone would miss the tolerance, as far along a null space.
  bool has_run_off(const Reading& x) const;

  // Stores the final residual norms in the outcome, whose reason must be set.
  void report(const Reading& x, Outcome& outcome) const;

 private:
  double slack() const { return rigour_ == Rigour::strict ? 1 : 10; }
  Norms allowed(const Reading& x, Norms target, double roundings) const;

  Rigour rigour_;
  Yardstick yardstick_;
  double rtol_;
  double atol_;
  Norms reference_;  // Those of b, unless the options ask for a larger first residual.
  Norms target_;
};

}  // namespace krait::detail
