// Chooses a solver's Krylov method, and checks that the operator's shape suits it.
#pragma once

#include <vector>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// Whether the method that the spec leads to tolerates a lower-precision preconditioner.
Rounding rounding_for(const SolverSpec& spec);

// Throws unless the operator is square, with one layout.
template <class T>
void require_square(const LinearOperator<T>& A, std::string_view who);

// Throws unless the method can take such an operator.
template <class T>
void require_shape(const SolverSpec& spec, const LinearOperator<T>& A);

// Collective. Returns the method, followed by fallbacks in case A or M proves indefinite. M is built from `source`.
template <class T>
std::vector<MethodChoice> choose_methods(const SolverSpec& spec, const LinearOperator<T>& A, const Preconditioner<T>& M,
                                         const LinearOperator<T>& source);

}  // namespace krait::detail
