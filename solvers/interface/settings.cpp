#include "solvers/interface/settings.hpp"

#include <array>
#include <limits>

#include "core/fail.hpp"

namespace krait::detail {
namespace {

constexpr Parameter<Checking> checking{"ksp_convergence_test", "default|strict|petsc"};

std::optional<double> divtol_if_given(const Option& option) {
  if (!option.was_given() || option.real() == -1) return std::nullopt;
  return option.real();
}

Reference reference_from(const OptionReader& options) {
  if (options.get(settings_options(), "ksp_converged_use_min_initial_residual_norm").flag()) return Reference::lesser;
  const bool is_first = options.get(settings_options(), "ksp_converged_use_initial_residual_norm").flag();
  return is_first ? Reference::first_residual : Reference::b;
}

bool is_for_failures(const Option& option) { return option.value == "::failed"; }

// PETSc's viewers are spelt TYPE:FILE.
std::string file_of(const Option& viewer) {
  if (!viewer.was_given()) return {};
  const std::string value = viewer.value.value_or("");
  if (value == "binary") return "binaryoutput";
  if (!value.starts_with("binary:") || value.ends_with(':')) fail("{} takes binary or binary:FILE", viewer.title());
  return value.substr(value.find(':') + 1);
}

}  // namespace

OptionTable settings_options() {
  using enum OptionSpec::Type;
  constexpr double unbounded = std::numeric_limits<double>::infinity();
  static constexpr auto table = std::to_array<OptionSpec>({
      {"ksp_rtol",
       OptionSpec::Type::real,
       "1e-5",
       "Converge when the norm is at most this times the norm of b; with no tolerance named, also of a guess's "
       "residual.",
       {},
       0,
       1},
      {"ksp_atol", OptionSpec::Type::real, "1e-50", "Converge when the norm is at most this.", {}, 0, unbounded},
      {.name = "ksp_divtol",
       .type = OptionSpec::Type::real,
       .help =
           "Give up when the norm reaches this times the norm of b. Default, or -1: 1e4 for a named method, else 1e12.",
       .least = 1,
       .below = unbounded,
       .takes_minus_one = true},
      {"ksp_convergence_test", choice, "default",
       "How the recomputed residual is checked. It may miss by ten times if both methods are named, and under strict "
       "it may not; petsc checks nothing.",
       checking.choices},
      {"ksp_converged_use_initial_residual_norm", flag, "false",
       "-ksp_rtol is relative to the guess's residual, not to b."},
      {"ksp_converged_use_min_initial_residual_norm", flag, "false", "It is relative to the lesser of the two."},
      {"ksp_max_it", integer, "10000", "Give up after this many iterations of one method."},
      {"ksp_max_seconds",
       OptionSpec::Type::real,
       "",
       "Give up after this much time. A set-up stops between its stages.",
       {},
       0,
       unbounded},
      {"ksp_min_it", integer, "0", "Do not test for convergence before this many iterations."},
      {"ksp_initial_guess_nonzero", flag, "false", "Start from the x that is given, not from zero."},
      {"ksp_reuse_preconditioner", flag, "false", "Keep the preconditioner as it is when the matrix changes."},
      {"ksp_error_if_not_converged", flag, "false", "Throw an error if the solve does not converge."},
      {"ksp_monitor", flag, "false", "Print the monitored norm at each iteration."},
      {"ksp_monitor_true_residual", flag, "false", "Print it beside the true residual, which costs a product."},
      {"ksp_monitor_short", flag, "false", "Print it with few digits, for comparing runs."},
      {"ksp_converged_reason", flag, "false",
       "Print why the solve stopped; with the value ::failed, only if it failed.", "::failed"},
      {"ksp_view", flag, "false", "Describe the solver after each solve."},
      {"ksp_view_mat", viewer, "",
       "Save the matrix of the latest solve in PETSc's format, by default as binaryoutput."},
      {"ksp_view_rhs", viewer, "", "Save its right-hand side. In the same file, it follows the matrix."},
      {"ksp_view_solution", viewer, "", "Save its solution. In the same file, it comes last."},
  });
  return table;
}

Settings::Settings(const OptionReader& options)
    : rtol(options.get(settings_options(), "ksp_rtol").real()),
      atol(options.get(settings_options(), "ksp_atol").real()),
      given_divtol(divtol_if_given(options.get(settings_options(), "ksp_divtol"))),
      rtol_was_given(options.get(settings_options(), "ksp_rtol").was_given()),
      atol_was_given(options.get(settings_options(), "ksp_atol").was_given()),
      max_it_was_given(options.get(settings_options(), "ksp_max_it").was_given()),
      test(options.choice(settings_options(), checking).value()),
      reference(reference_from(options)),
      max_it(static_cast<int>(options.get(settings_options(), "ksp_max_it").integer())),
      min_it(static_cast<int>(options.get(settings_options(), "ksp_min_it").integer())),
      max_seconds(options.real_or(settings_options(), "ksp_max_seconds", infinity<double>)),
      has_guess(options.get(settings_options(), "ksp_initial_guess_nonzero").flag()),
      reuses_preconditioner(options.get(settings_options(), "ksp_reuse_preconditioner").flag()),
      throws_on_failure(options.get(settings_options(), "ksp_error_if_not_converged").flag()),
      prints_norms(options.get(settings_options(), "ksp_monitor").flag()),
      prints_short_norms(options.get(settings_options(), "ksp_monitor_short").flag()),
      prints_true_residuals(options.get(settings_options(), "ksp_monitor_true_residual").flag()),
      prints_view(options.get(settings_options(), "ksp_view").flag()),
      saved{file_of(options.get(settings_options(), "ksp_view_mat")),
            file_of(options.get(settings_options(), "ksp_view_rhs")),
            file_of(options.get(settings_options(), "ksp_view_solution"))} {
  const Option reason = options.get(settings_options(), "ksp_converged_reason");
  prints_reason = !is_for_failures(reason) && reason.flag();
  prints_failure = prints_reason || is_for_failures(reason);
}

}  // namespace krait::detail
