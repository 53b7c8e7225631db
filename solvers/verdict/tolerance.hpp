// When an x counts as a solution; docs/solving.md gives the rules. This is arithmetic on norms, and knows no vector.
#pragma once

#include <optional>

#include "linalg/form/row_form.hpp"
#include "solvers/interface/outcome.hpp"
#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// The residual of the normal equations, A^H r, with the columns scaled and its rounding left out.
struct NormalResidual {
  double norm;
  double terms;  // What it would be if nothing cancelled.
};

// What is known of one x.
struct Reading {
  Norms residual;       // All but the plain one leave out a part that no x can remove.
  double whole_scaled;  // With that part.
  Norms rounding = {};  // Of one rounding of each term in b - A x. It is left at zero where nothing depends on it.
  std::optional<NormalResidual> normal = {};
};

enum class Rigour {
  none,    // The method's own test decides.
  usual,   // It does, unless x misses the tolerance by more than ten times.
  strict,  // x must meet the tolerance.
};

Rigour rigour_for(const SolverSpec& spec, const Settings& settings, const MethodChoice& choice);

// How far a solve has come. The check is hardest while going on still gains.
enum class Stage {
  first_pass,
  going_on,
  stalled,
};

enum class Verdict {
  missed,
  met,
  all_rounding,  // x misses it, but no x would do better.
  inconsistent,  // The same, because of b's part in the null space.
};

// What a solve's residuals are measured against.
struct Yardstick {
  Norms of_b;                     // All but the plain one are taken once the fixed unknowns have their values.
  std::optional<Norms> of_guess;  // Its residual, if the solve is to improve on that as well.
  double null_part;               // Of b.
  bool is_skewed;                 // Whether the form makes the plain residual tell little.
  double epsilon;
  double least_normal;
};

class Tolerance {
 public:
  // A method that has stopped gaining may leave this many roundings.
  static constexpr double settled_roundings = 10;

  Tolerance(const Settings& settings, Rigour rigour, const Yardstick& yardstick);

  Rigour rigour() const { return rigour_; }
  const Yardstick& yardstick() const { return yardstick_; }

  // For the plain residual, as the options state it.
  double plain_target() const { return std::max(rtol_ * yardstick_.of_b.plain, atol_); }

  bool is_inconsistent() const;
  bool minds_null_part() const { return yardstick_.null_part > 0.01 * target_.reduced; }

  Verdict judge(const Reading& x, Stage stage) const;

  // The factors by which the residual, and that of the normal equations, have still to fall.
  double reduction(const Reading& x) const;
  double normal_reduction(const Reading& x) const;

  // For comparing two x: the larger relative residual, of those that are more than rounding.
  double distance(const Reading& x) const;

  bool is_all_rounding(const Reading& x) const;

  // Whether the rounding in the heavy rows hides what is left in the light ones.
  bool hides_light_rows(const Reading& x) const;

  // Whether x is so large that its rounding alone would miss the tolerance, as far along a null space.
  bool has_run_off(const Reading& x) const;

  // Puts the residuals of the x that is returned into an outcome that has its reason.
  void report(const Reading& x, Outcome& outcome) const;

 private:
  double slack() const { return rigour_ == Rigour::strict ? 1 : 10; }
  Norms allowed(const Reading& x, Norms target, double roundings) const;

  Rigour rigour_;
  Yardstick yardstick_;
  double rtol_;
  double atol_;
  Norms target_;
};

}  // namespace krait::detail
