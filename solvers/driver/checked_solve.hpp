#pragma once

#include "solvers/driver/krylov_solver.hpp"
#include "solvers/verdict/check.hpp"

namespace krait::detail {

// Collective. Runs the solver's method, and again from the true residual for as long as the check asks for. Fills in
// all of the outcome but the explanation and the attempts.
template <class T>
Outcome solve_and_check(const KrylovSolver<T>& solver, const Check<T>& check, const Settings& settings, Task<T> task);

}  // namespace krait::detail
