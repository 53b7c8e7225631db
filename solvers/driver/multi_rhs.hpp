// Solves for several right-hand sides together, so that they share each pass over A and M.
#pragma once

#include "solvers/driver/krylov_solver.hpp"

namespace krait::detail {

// Collective. Calls solve(copy, k) for each k below `count`, on up to multi_width copies of the solver. Each copy is a
// coroutine that yields where it applies A or M, and one multi-vector product then serves them all. If sharing would
// not be faster, this returns without solving any.
template <class T>
void solve_in_lockstep(const KrylovSolver<T>& solver, std::size_t count,
                       const std::function<void(const KrylovSolver<T>& copy, std::size_t k)>& solve);

// Collective. The multi-vector version of a prepared preconditioner, valid until that changes or is destroyed.
template <class T>
std::shared_ptr<Preconditioner<T>> on_multi_vectors(const Preconditioner<T>& M);

}  // namespace krait::detail
