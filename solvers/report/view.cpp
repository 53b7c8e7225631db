#include "solvers/report/view.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail {

template <class T>
std::string view_of(const Climber<T>& climber, const Settings& settings) {
  const Scheme<T>& scheme = climber.scheme();
  const LinearOperator<T>&A = scheme.matrix(), &M = scheme.preconditioner();
  const Context& context = A.rows().context();
  const Choice& choice = scheme.choice();
  const std::string& prefix = scheme.options().prefix();
  const std::string where = fmt::format("{}{} MPI process{}", prefix.empty() ? "" : fmt::format("({}) ", prefix),
                                        context.ranks(), context.ranks() > 1 ? "es" : "");

  std::string text = fmt::format("KSP Object: {}\n  type: {}\n", where, choice.ksp_type);
  if (choice.is_automatic) {
    text += fmt::format("  chosen by Krait, so the true residual must meet the tolerance: {}\n", scheme.spelled());
  }
  for (const Attempt& attempt : climber.attempts())
    text += fmt::format("  tried before: {} ({})\n", attempt.options, attempt.remark);
  text += indented(scheme.options().describe(find_type(catalogue().krylov, choice.ksp_type).options));
  text += fmt::format("  maximum iterations={}, minimum iterations={}, initial guess is {}\n", settings.max_it,
                      settings.min_it, settings.has_guess ? "nonzero" : "zero");
  text += fmt::format("  tolerances: relative={:g}, absolute={:g}, divergence={:g}\n", settings.rtol, settings.atol,
                      settings.divtol(choice.is_automatic));
  text += fmt::format("  {} preconditioning\n  using {} norm type for convergence test\n", name(choice.variant.side),
                      name(choice.variant.norm));
  text += fmt::format("PC Object: {}\n  type: {}\n{}", where, M.type(), indented(M.describe()));
  text += fmt::format("Mat Object: {}\n  type: {}\n{}", where, A.type(), indented(A.describe()));
  if (const std::size_t size = A.null_space().basis.size(); size > 0) {
    text += fmt::format("  has a null space of dimension {}\n", size);
  }
  return text + fmt::format("Back end: {} ({})\n{}", context.backend(), context.hardware(), transport_line(A.device()));
}

std::string monitor_heading(const std::string& prefix) {
  return prefix.empty() ? "" : fmt::format("  Residual norms for {} solve.\n", prefix);
}

std::string norm_line(int iteration, double norm) {
  return fmt::format("{:3d} KSP Residual norm {:14.12e}\n", iteration, norm);
}

std::string true_residual_line(int iteration, NormType type, double norm, double true_norm, double b_norm) {
  return fmt::format("{:3d} KSP {} resid norm {:14.12e} true resid norm {:14.12e} ||r(i)||/||b|| {:14.12e}\n",
                     iteration, name(type), norm, true_norm, true_norm / b_norm);
}

std::string closing_lines(const Outcome& outcome, const Request& request, const Settings& settings,
                          const std::string& prefix) {
  std::string text;
  if (settings.prints_reason) {
    text += fmt::format("  Linear {}{}solve {} due to {} iterations {}\n", prefix, prefix.empty() ? "" : " ",
                        outcome.has_converged() ? "converged" : "did not converge", name(outcome.reason),
                        outcome.iterations);
  }
  if (request.prints_eigenvalues) {
    text += "Iteratively computed eigenvalues\n";
    for (const std::complex<double> z : outcome.eigenvalues) {
      text += fmt::format("{:g} {} {:g}i\n", z.real(), z.imag() < 0 ? '-' : '+', std::abs(z.imag()));
    }
  }
  if (request.prints_condition)
    text += fmt::format("Iteratively computed condition number: max/min {:g}\n", outcome.condition);
  return text;
}

#define KRAIT_INSTANTIATE(T) template std::string view_of(const Climber<T>&, const Settings&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
