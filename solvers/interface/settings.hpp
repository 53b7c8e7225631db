// The options that every solver has, whatever its method.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/option_table.hpp"

namespace krait::detail {

enum class Side { left, right };
enum class NormType { preconditioned, unpreconditioned, natural, none };

std::string_view name(Side side);
std::string_view name(NormType norm);

// Whether a preconditioner may compute in a lower precision, and so be linear only up to that.
enum class Rounding { refused, tolerated };

// One way to run a method: where the preconditioner stands, and which norm is monitored.
struct Variant {
  Side side;
  NormType norm;
  Rounding rounding = Rounding::refused;
  NormType formula = norm;  // What the norm of that name is, for this method.

  bool operator==(const Variant&) const = default;
};

// Whether the method is the preconditioner alone, with no iteration around it.
inline bool applies_once(std::string_view ksp_type) { return ksp_type == "preonly"; }

// What a solver is built for; empty where Krait chooses.
struct Request {
  explicit Request(const OptionReader& options);

  std::string ksp_type;
  std::string pc_type;
  std::optional<Side> side;
  std::optional<NormType> norm;
  std::optional<bool> presolves;
  bool wants_spectrum;
  bool prints_eigenvalues;
  bool prints_condition;
  bool allows_direct_solve;
};

enum class Checking { usual, strict, petsc };

// What may change from one solve to the next.
struct Settings {
  explicit Settings(const OptionReader& options);

  // On a badly scaled matrix the true residual can soar on its way down, so Krait's own choice allows for more.
  double divtol(bool is_automatic) const { return given_divtol.value_or(is_automatic ? 1e12 : 1e4); }

  // A guess from the last time step can be within the default tolerance of this one's b, and would never change.
  bool improves_on_guess() const { return has_guess && !rtol_was_given && !atol_was_given && max_it > 0; }

  double rtol;
  double atol;
  std::optional<double> given_divtol;
  bool rtol_was_given;
  bool atol_was_given;
  Checking test;
  int max_it;
  int min_it;
  double max_seconds;  // May be infinite.
  bool has_guess;
  bool reuses_preconditioner;
  bool throws_on_failure;
  bool prints_norms;
  bool prints_true_residuals;
  bool prints_reason;
  bool prints_view;
  bool has_fallen_back = false;  // If so, the guess is what another method has left.
  int patience = 0;              // See ConvergenceTest.
};

OptionTable request_options();
OptionTable settings_options();

}  // namespace krait::detail
