#include "solvers/report/view.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "solvers/report/explanation.hpp"

namespace krait::detail {
namespace {

// Options under one prefix, in one line.
struct OptionLine {
  const std::string& prefix;
  std::string text = {};

  void append(const std::string& options) { text += (text.empty() || options.empty() ? "" : " ") + options; }

  template <class Value>
  void add(std::string_view option, const Value& value) {
    append(fmt::format("-{}{} {}", prefix, option, value));
  }
};

std::string view_of_object(std::string_view kind, const Context& context, const SolverSpec& spec,
                           const std::string& type, const std::string& description) {
  const std::string& prefix = spec.options.prefix();
  return fmt::format("{} Object: {}{} MPI process{}\n  type: {}\n{}", kind, prefix.empty() ? "" : "(" + prefix + ") ",
                     context.ranks(), context.ranks() > 1 ? "es" : "", type, indented(description));
}

}  // namespace

std::string options_for(const SolverSpec& spec, const MethodChoice& choice, bool with_preconditioner) {
  const Variant variant = choice.variant, usual = about(choice.method).variants[0];
  OptionLine line{spec.options.prefix()};
  line.add("ksp_type", name(choice.method));
  if (variant.side != usual.side) line.add("ksp_pc_side", name(variant.side));
  if (variant.norm != usual.norm && (variant.side == usual.side || variant.norm == NormType::none))
    line.add("ksp_norm_type", name(variant.norm));
  line.append(spec.options.describe(about(choice.method).options, OptionReader::Listing::given));
  if (!with_preconditioner || !spec.preconditioner) return line.text;

  const PreconditionerType<double>& type = about(spec.preconditioner);
  line.add("pc_type", type.name);
  line.append(spec.options.describe(type.options, OptionReader::Listing::given));
  for (std::string_view listed = " "; const std::string_view prefix : type.inner_prefixes) {
    if (!prefix.starts_with(listed)) line.append(spec.options.describe_inner(listed = prefix));
  }
  return line.text;
}

std::string inner_options_for(const SolverSpec& spec, const MethodChoice& choice, const Settings& settings) {
  OptionLine line{spec.options.prefix()};
  spec.has_fixed_steps() ? line.add("ksp_type", name(choice.method)) : line.append(options_for(spec, choice, true));
  if (choice.method != Ksp::preonly) line.add("ksp_max_it", settings.max_it);
  if (choice.variant.norm != NormType::none) line.add("ksp_rtol", fmt::format("{:g}", settings.rtol));
  if (!spec.has_fixed_steps()) return line.text;
  line.add("pc_type", about(spec.preconditioner).name);
  line.append(spec.options.describe(about(choice.method).options));
  line.append(spec.options.describe(about(spec.preconditioner).options));
  return line.text;
}

std::string options_for_verdict(const std::string& prefix, const MethodChoice& choice, const Settings& settings,
                                const Tolerance& tolerance, bool is_presolved, const Outcome& outcome) {
  OptionLine line{prefix, outcome.options};
  if (is_presolved) line.append("-" + prefix + "ksp_presolve");
  if (tolerance.rigour() == Rigour::strict && (outcome.was_refined || tolerance.minds_null_part()))
    line.add("ksp_convergence_test", "strict");
  if (settings.test == Checking::petsc) line.add("ksp_convergence_test", "petsc");
  if (choice.is_automatic && std::ranges::max(outcome.history) > 1e3 * outcome.history.front())
    line.add("ksp_divtol", fmt::format("{:g}", settings.divtol(true)));
  return line.text;
}

std::string view_of_method(const Context& context, const SolverSpec& spec, const MethodChoice& choice,
                           const Settings& settings, const std::string& as_options, std::span<const Outcome> attempts) {
  std::string text = view_of_object("KSP", context, spec, std::string(name(choice.method)), "");
  if (choice.is_automatic)
    text += fmt::format("  chosen by Krait, so the true residual must meet the tolerance: {}\n", as_options);
  for (const Outcome& attempt : attempts)
    text += fmt::format("  tried before: {} ({})\n", attempt.options, remark_on(attempt));
  text += indented(spec.options.describe(about(choice.method).options));
  text += fmt::format("  maximum iterations={}, minimum iterations={}, initial guess is {}\n", settings.max_it,
                      settings.min_it, settings.has_guess ? "nonzero" : "zero");
  text += fmt::format("  tolerances: relative={:g}, absolute={:g}, divergence={:g}\n", settings.rtol, settings.atol,
                      settings.divtol(choice.is_automatic));
  return text + fmt::format("  {} preconditioning\n  using {} norm type for convergence test\n",
                            name(choice.variant.side), name(choice.variant.norm));
}

template <class T>
std::string view_of_operators(const SolverSpec& spec, const LinearOperator<T>& M, const LinearOperator<T>& A) {
  const Context& context = A.rows().context();
  std::string text = view_of_object("PC", context, spec, M.type(), M.describe());
  text += view_of_object("Mat", context, spec, A.type(), A.describe());
  if (A.null_space().owner) text += fmt::format("  has a null space of dimension {}\n", A.null_space().basis.size());
  return text;
}

std::string view_of_hardware(const Context& context) {
  return fmt::format("Back end: {} ({})\n{}", context.backend(), context.hardware(),
                     transport_line(device_of(context)));
}

std::string monitor_lines(const SolverSpec& spec, const MethodChoice& choice, const Settings& settings,
                          const MonitoredNorms& norms) {
  const std::string& prefix = spec.options.prefix();
  std::string text =
      norms.iteration > 0 || prefix.empty() ? "" : fmt::format("  Residual norms for {} solve.\n", prefix);
  if (settings.prints_norms)
    text += fmt::format("{:3d} KSP Residual norm {:14.12e}\n", norms.iteration, norms.monitored);
  if (settings.prints_short_norms) {
    const double norm = norms.monitored;
    text += fmt::format("{:3d} KSP Residual norm {}\n", norms.iteration,
                        norm < 1e-11  ? "< 1.e-11"
                        : norm < 1e-9 ? fmt::format("{:5.3e}", norm)
                                      : fmt::format("{:g}", norm));
  }
  if (settings.prints_true_residuals) {
    text += fmt::format("{:3d} KSP {} resid norm {:14.12e} true resid norm {:14.12e} ||r(i)||/||b|| {:14.12e}\n",
                        norms.iteration, name(choice.variant.norm), norms.monitored, norms.of_true_residual,
                        norms.of_true_residual / norms.of_b);
  }
  return text;
}

std::string closing_lines(const Outcome& outcome, const SolverSpec& spec, const Settings& settings) {
  const std::string& prefix = spec.options.prefix();
  std::string text;
  if (outcome.has_converged() ? settings.prints_reason : settings.prints_failure) {
    text += fmt::format("  Linear {}{}solve {} due to {} iterations {}\n", prefix, prefix.empty() ? "" : " ",
                        outcome.has_converged() ? "converged" : "did not converge", name(outcome.reason),
                        outcome.iterations);
  }
  if (spec.prints_eigenvalues) {
    text += "Iteratively computed eigenvalues\n";
    for (const std::complex<double> z : outcome.spectrum.eigenvalues) {
      text += fmt::format("{:g} {} {:g}i\n", z.real(), z.imag() < 0 ? '-' : '+', std::abs(z.imag()));
    }
  }
  if (spec.prints_condition)
    text += fmt::format("Iteratively computed condition number: max/min {:g}\n", outcome.spectrum.condition);
  return text;
}

KRAIT_INSTANTIATE_FUNCTION(view_of_operators)

}  // namespace krait::detail
