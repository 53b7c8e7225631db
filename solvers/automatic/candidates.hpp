// The preconditioners that Krait tries when none is named; docs/choosing.md gives the rules.
#pragma once

#include <string>
#include <vector>

#include "core/option_table.hpp"
#include "linalg/operator/linear_operator.hpp"
#include "solvers/interface/settings.hpp"

namespace krait::detail {

// Collective. Each rung as options, in the order in which to try them. There is at least one.
template <class T>
std::vector<std::string> ladder_for(const Request& request, const LinearOperator<T>& source);

// Collective. For a place with no falling back: if the options name no -pc_type, the first rung that is no direct
// solve.
template <class T>
OptionReader with_preconditioner(const OptionReader& options, const LinearOperator<T>& source);

}  // namespace krait::detail
