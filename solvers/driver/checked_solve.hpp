#pragma once

#include "solvers/driver/krylov_solver.hpp"
#include "solvers/verdict/check.hpp"

namespace krait::detail {

// Collective. Runs the solver's method, and restarts it from the true residual until the check is satisfied or gives
// up. Fills in the whole outcome except the explanation and the attempts.
template <class T>
Outcome solve_and_check(const KrylovSolver<T>& solver, const Check<T>& check, const Settings& settings, Task<T> task);

}  // namespace krait::detail
