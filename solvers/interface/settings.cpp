#include "solvers/interface/settings.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "solvers/interface/methods.hpp"

namespace krait::detail {
namespace {

using enum OptionSpec::Type;

constexpr std::array<std::string_view, 2> side_names{"left", "right"};
constexpr std::array<std::string_view, 4> norm_names{"preconditioned", "unpreconditioned", "natural", "none"};
constexpr std::array<std::string_view, 3> test_names{"default", "strict", "petsc"};

template <class Enum, class Names>
std::optional<Enum> named(const Names& names, const std::string& word) {
  const auto found = std::ranges::find(names, word);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

std::optional<bool> flag_if_given(const Option& option) {
  return option.was_given() ? std::optional(option.flag()) : std::nullopt;
}

std::optional<double> divtol_if_given(const Option& option) {
  if (!option.was_given() || option.real() == -1) return std::nullopt;
  return option.real();
}

}  // namespace

std::string_view name(Side side) { return side_names[static_cast<int>(side)]; }
std::string_view name(NormType norm) { return norm_names[static_cast<int>(norm)]; }

OptionTable request_options() {
  // Programs can register names, so the lists are brought up to date at each call.
  thread_local std::string ksp_types, pc_types;
  thread_local std::array<OptionSpec, 11> table;
  const auto update = [](std::string& list, const std::string& names) {
    if (list != names) list = names;
  };
  update(ksp_types, joined_names(catalogue().krylov));
  update(pc_types, joined_names(catalogue().preconditioners));
  static const std::string spectrum_help =
      "With " + spectrum_estimators("or") +
      ", estimate the eigenvalues and the condition number of the preconditioned matrix.";
  table = std::to_array<OptionSpec>({
      {"ksp_type", choice, "", "The Krylov method. Default: from the matrix and the preconditioner.", ksp_types},
      {"pc_type", choice, "", "The preconditioner. Default: from the matrix, with others to fall back on.", pc_types},
      {"ksp_pc_side", choice, "", "Where the preconditioner stands. Default: left, for a named method.", "left|right"},
      {"ksp_norm_type", choice, "",
       "The norm that is monitored and tested. Default: preconditioned, for a named method.",
       "preconditioned|unpreconditioned|natural|none"},
      {"ksp_auto_direct", flag, "true",
       "Whether Krait's own choice may be a direct solve. Without that, no factor holds over ten times the nonzeros."},
      {"ksp_presolve", flag, "",
       "Solve the rows that fix an unknown first, and undo signs and scales that hide the matrix's kind. Default: "
       "where "
       "Krait chooses the method or the preconditioner."},
      {"ksp_constant_null_space", flag, "false", "Declare the constants as the matrix's null space, if it has none."},
      {"ksp_compute_eigenvalues", flag, "false", spectrum_help},
      {.name = "ksp_compute_singularvalues", .choices = "true", .alias_of = "ksp_compute_eigenvalues"},
      {"ksp_view_eigenvalues", flag, "false", "Also print them."},
      {"ksp_view_singularvalues", flag, "false", "Print the condition number only."},
  });
  return table;
}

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
       "it "
       "may not; petsc checks nothing.",
       "default|strict|petsc"},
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

Request::Request(const OptionReader& options)
    : ksp_type(options.choice(request_options(), "ksp_type")),
      pc_type(options.choice(request_options(), "pc_type")),
      side(named<Side>(side_names, options.choice(request_options(), "ksp_pc_side"))),
      norm(named<NormType>(norm_names, options.choice(request_options(), "ksp_norm_type"))),
      presolves(flag_if_given(options.get(request_options(), "ksp_presolve"))),
      wants_spectrum(options.get(request_options(), "ksp_compute_eigenvalues").flag()),
      prints_eigenvalues(options.get(request_options(), "ksp_view_eigenvalues").flag()),
      prints_condition(options.get(request_options(), "ksp_view_singularvalues").flag() || prints_eigenvalues),
      allows_direct_solve(options.get(request_options(), "ksp_auto_direct").flag()) {
  wants_spectrum = wants_spectrum || prints_condition;
}

Settings::Settings(const OptionReader& options)
    : rtol(options.get(settings_options(), "ksp_rtol").real()),
      atol(options.get(settings_options(), "ksp_atol").real()),
      given_divtol(divtol_if_given(options.get(settings_options(), "ksp_divtol"))),
      rtol_was_given(options.get(settings_options(), "ksp_rtol").was_given()),
      atol_was_given(options.get(settings_options(), "ksp_atol").was_given()),
      test(named<Checking>(test_names, options.choice(settings_options(), "ksp_convergence_test")).value()),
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
