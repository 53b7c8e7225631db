// Several right-hand sides, which share their passes over A and M.
#pragma once

#include "solvers/driver/krylov_solver.hpp"

namespace krait::detail {

// Collective. Calls solve(copy, k) for each k below `count`, on up to multi_width copies of the solver at a time. Each
// is a coroutine that yields where it applies A or M; when all have, one product with a multi-vector serves them. So no
// method knows of it. It solves nothing if sharing would not pay.
template <class T>
void solve_in_lockstep(const KrylovSolver<T>& solver, std::size_t count,
                       const std::function<void(const KrylovSolver<T>& copy, std::size_t k)>& solve);

// Collective. Any prepared preconditioner on multi-vectors, for as long as it lives and does not change.
template <class T>
std::shared_ptr<Preconditioner<T>> on_multi_vectors(const Preconditioner<T>& M);

}  // namespace krait::detail
