// What a solver prints about itself. None of it is collective.
#pragma once

#include <string>

#include "solvers/automatic/fallback_solver.hpp"

namespace krait::detail {

// The text of -ksp_view.
template <class T>
std::string view_of(const Climber<T>& climber, const Settings& settings);

// What -ksp_monitor and -ksp_monitor_true_residual print. Only a solver with a prefix has a heading.
std::string monitor_heading(const std::string& prefix);
std::string norm_line(int iteration, double norm);
std::string true_residual_line(int iteration, NormType type, double norm, double true_norm, double b_norm);

// What -ksp_converged_reason and the views of the spectrum ask for.
std::string closing_lines(const Outcome& outcome, const Request& request, const Settings& settings,
                          const std::string& prefix);

}  // namespace krait::detail
