// The preconditioners that Krait tries when none is named; docs/choosing.md gives the rules.
#pragma once

#include <vector>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// Collective. Returns one or more candidates in the order to try them, each as defaults for -pc_type and its options.
template <class T>
std::vector<Defaults> candidates_for(const SolverSpec& spec, const LinearOperator<T>& source);

// Collective. For solvers with no fallback. Fills in a missing -pc_type with the first candidate, omitting direct ones.
template <class T>
SolverSpec with_first_candidate(const SolverSpec& spec, const LinearOperator<T>& source);

}  // namespace krait::detail
