// The multigrid cycle, on levels that are stored in the precision S. The coarsest is kept in T, because what makes a
// matrix singular, or nearly, does not survive rounding.
#pragma once

#include <memory>
#include <vector>

#include "linalg/product.hpp"
#include "solvers/nested.hpp"

namespace krait::detail::KRAIT_BACKEND {

// to = factor from
template <class To, class From>
void convert(Executor& exec, std::size_t n, const From* from, To* to, double factor = 1) {
  note_bytes(exec, passes<From>(1, n) + passes<To>(1, n));
  const auto scale = Real<From>(factor);
  exec.for_each(
      static_cast<Local>(n), KRAIT_LAMBDA(Local i) { to[i] = converted<To>(from[i] * scale); });
}

// A matrix, its solver, and the vectors of its system.
template <class S>
struct Grid {
  std::shared_ptr<Matrix<S>> A;
  std::unique_ptr<NestedSolver<S>> solver;
  Buffer<S> b, x, spare;

  Iterate<S> iterate() const { return {x.data(), spare.data()}; }
};

template <class S>
struct Level : Grid<S> {
  std::shared_ptr<Matrix<S>> P, R;  // From and to the next.
};

template <class T, class S>
struct Cycle {
  std::vector<Level<S>> levels;
  Grid<T> coarsest;
  Buffer<S> coarsest_b, coarsest_x;
  int visits = 1;

  // Collective. Returns where x is.
  const S* run(const S* b) const {
    if (levels.empty()) return solve_coarsest(b);
    Iterate<S> iterate = levels[0].iterate();
    visit(0, b, iterate, Start::zero);
    return iterate.x;
  }

  void visit(std::size_t at, const S* b, Iterate<S>& iterate, Start start) const {
    const Level<S>& level = levels[at];
    level.solver->run(b, iterate, start);
    subtract_product<S>(*level.A, iterate.x, b, iterate.spare);
    const S* correction = coarse_correction(at, iterate.spare);
    S* x = iterate.x;
    for_each_product<S>(
        *level.P, correction, iterate.spare, KRAIT_LAMBDA(Local i, S value) { x[i] += value; });
    level.solver->run(b, iterate, Start::guess);
  }

  const S* coarse_correction(std::size_t at, const S* residual) const {
    const bool is_last = at + 1 == levels.size();
    S* b = is_last ? coarsest_b.data() : levels[at + 1].b.data();
    levels[at].R->apply(residual, b);
    if (is_last) return solve_coarsest(b);
    Iterate<S> iterate = levels[at + 1].iterate();
    for (int turn = 0; turn < visits; ++turn) visit(at + 1, b, iterate, turn == 0 ? Start::zero : Start::guess);
    return iterate.x;
  }

  const S* solve_coarsest(const S* b) const {
    Iterate<T> iterate = coarsest.iterate();
    if constexpr (std::is_same_v<S, T>) {
      coarsest.solver->run(b, iterate, Start::zero);
      return iterate.x;
    } else {
      Executor& exec = executor(coarsest.A->device());
      convert(exec, coarsest.b.size(), b, coarsest.b.data());
      coarsest.solver->run(coarsest.b.data(), iterate, Start::zero);
      convert(exec, coarsest.b.size(), iterate.x, coarsest_x.data());
      return coarsest_x.data();
    }
  }
};

}  // namespace krait::detail::KRAIT_BACKEND
