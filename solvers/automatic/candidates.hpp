// The preconditioners that Krait tries when none is named; docs/choosing.md gives the rules.
#pragma once

#include <vector>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// Collective. Each as values for -pc_type and its parameters, in the order in which to try them. There is at least one.
template <class T>
std::vector<Defaults> candidates_for(const SolverSpec& spec, const LinearOperator<T>& source);

// Collective. For a place with no fallback: if the spec names no preconditioner, it gets the first candidate that is no
// direct solver.
template <class T>
SolverSpec with_first_candidate(const SolverSpec& spec, const LinearOperator<T>& source);

}  // namespace krait::detail
