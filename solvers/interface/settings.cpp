#include "solvers/interface/settings.hpp"

#include <array>
#include <limits>

namespace krait::detail {
namespace {

using enum OptionSpec::Type;

constexpr Parameter<Checking> checking{"ksp_convergence_test", "default|strict|petsc"};

std::optional<double> divtol_if_given(const Option& option) {
  if (!option.was_given() || option.real() == -1) return std::nullopt;
  return option.real();
}

}  // namespace

OptionTable settings_options() {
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
      {"ksp_max_it", integer, "10000", "Give up after this many iterations of one method."},
      {"ksp_max_seconds",
       OptionSpec::Type::real,
       "",
       "Give up after this much time. A set-up is not interrupted.",
       {},
       0,
       unbounded},
      {"ksp_min_it", integer, "0", "Do not test for convergence before this many iterations."},
      {"ksp_initial_guess_nonzero", flag, "false", "Start from the x that is given, not from zero."},
      {"ksp_reuse_preconditioner", flag, "false", "Keep the preconditioner as it is when the matrix changes."},
      {"ksp_error_if_not_converged", flag, "false", "Throw an error if the solve does not converge."},
      {"ksp_monitor", flag, "false", "Print the monitored norm at each iteration."},
      {"ksp_monitor_true_residual", flag, "false", "Print it beside the true residual, which costs a product."},
      {"ksp_converged_reason", flag, "false", "Print why the solve stopped."},
      {"ksp_view", flag, "false", "Describe the solver after each solve."},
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
      max_it(static_cast<int>(options.get(settings_options(), "ksp_max_it").integer())),
      min_it(static_cast<int>(options.get(settings_options(), "ksp_min_it").integer())),
      max_seconds(options.real_or(settings_options(), "ksp_max_seconds", infinity<double>)),
      has_guess(options.get(settings_options(), "ksp_initial_guess_nonzero").flag()),
      reuses_preconditioner(options.get(settings_options(), "ksp_reuse_preconditioner").flag()),
      throws_on_failure(options.get(settings_options(), "ksp_error_if_not_converged").flag()),
      prints_norms(options.get(settings_options(), "ksp_monitor").flag()),
      prints_true_residuals(options.get(settings_options(), "ksp_monitor_true_residual").flag()),
      prints_reason(options.get(settings_options(), "ksp_converged_reason").flag()),
      prints_view(options.get(settings_options(), "ksp_view").flag()) {}

}  // namespace krait::detail
