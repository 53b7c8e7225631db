// What a solver prints about itself. None of it is collective.
#pragma once

#include <span>
#include <string>

#include "solvers/interface/outcome.hpp"
#include "solvers/interface/solver_spec.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

// Format a solver as command-line options. The version for inner solvers includes the tolerance and iteration limit.
std::string options_for(const SolverSpec& spec, const MethodChoice& choice, bool with_preconditioner);
std::string inner_options_for(const SolverSpec& spec, const MethodChoice& choice, const Settings& settings);

// Adds the options needed to reproduce an automatic choice. Named methods would otherwise run with no presolve, a
// looser check and a lower -ksp_divtol.
std::string options_for_verdict(const std::string& prefix, const MethodChoice& choice, const Settings& settings,
                                const Tolerance& tolerance, bool is_presolved, const Outcome& outcome);

// The text of -ksp_view: the method, and then the preconditioner, the matrix and the back end.
std::string view_of_method(const Context& context, const SolverSpec& spec, const MethodChoice& choice,
                           const Settings& settings, const std::string& as_options, std::span<const Outcome> attempts);
template <class T>
std::string view_of_operators(const SolverSpec& spec, const LinearOperator<T>& M, const LinearOperator<T>& A);
std::string view_of_hardware(const Context& context);

struct MonitoredNorms {
  int iteration;
  double monitored, of_true_residual, of_b;
};

// What -ksp_monitor and -ksp_monitor_true_residual print.
std::string monitor_lines(const SolverSpec& spec, const MethodChoice& choice, const Settings& settings,
                          const MonitoredNorms& norms);

// What -ksp_converged_reason and the views of the spectrum ask for.
std::string closing_lines(const Outcome& outcome, const SolverSpec& spec, const Settings& settings);

}  // namespace krait::detail
