// What a solver prints about itself. None of it is collective.
#pragma once

#include <span>
#include <string>

#include "solvers/interface/outcome.hpp"
#include "solvers/interface/solver_spec.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

// A solver as options that can be pasted back. The second is for an inner solver, and has its limits too.
std::string options_for(const SolverSpec& spec, const MethodChoice& choice, bool with_preconditioner);
std::string inner_options_for(const SolverSpec& spec, const MethodChoice& choice, const Settings& settings);

// Pasted back, Krait's choices would be named methods: with no presolve, a milder check, and a lower limit on
// divergence. These further options keep the outcome as it was.
std::string options_for_verdict(const std::string& prefix, const MethodChoice& choice, const Settings& settings,
                                const Tolerance& tolerance, bool is_presolved, const Outcome& outcome);

// The parts of -ksp_view.
std::string view_of_method(const Context& context, const SolverSpec& spec, const MethodChoice& choice,
                           const Settings& settings, const std::string& as_options, std::span<const Outcome> attempts);
std::string view_of_object(std::string_view kind, const Context& context, const SolverSpec& spec,
                           const std::string& type, const std::string& description);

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
