// Which Krylov method a solver runs, and on which operators it can.
#pragma once

#include <vector>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// What holds for any method that the spec may lead to.
Rounding rounding_for(const SolverSpec& spec);

// Throws unless the operator is square, with one layout.
template <class T>
void require_square(const LinearOperator<T>& A, std::string_view who);

// Throws unless the method can take such an operator.
template <class T>
void require_shape(const SolverSpec& spec, const LinearOperator<T>& A);

// Collective. The method, and those to turn to if the matrix proves not to be what it seemed. M is built from `source`.
template <class T>
std::vector<MethodChoice> choose_methods(const SolverSpec& spec, const LinearOperator<T>& A, const Preconditioner<T>& M,
                                         const LinearOperator<T>& source);

}  // namespace krait::detail
