// The multigrid V- and W-cycle (Brandt, 1977); visit() is the algorithm. Levels are stored in the precision S. The
// coarsest stays in T, because rounding would destroy its null space or near-null space.
#pragma once

#include <memory>
#include <vector>

#include "linalg/matrix/transpose.hpp"
#include "linalg/spgemm/ghosted_csr.hpp"
#include "linalg/spmv/multi_vector.hpp"
#include "linalg/spmv/spmv.hpp"
#include "solvers/driver/multi_rhs.hpp"

namespace krait::detail::KRAIT_BACKEND {

// to = factor from
template <class To, class From>
void convert(Executor& exec, std::size_t n, const From* from, To* to, double factor = 1) {
  note_bytes(exec, passes<From>(1, n) + passes<To>(1, n));
  const auto scale = Real<From>(factor);
  exec.for_each(
      static_cast<Local>(n), KRAIT_LAMBDA(Local i) { to[i] = converted<To>(from[i] * scale); });
}

template <class S>
std::shared_ptr<LinearOperator<S>> multiplier(const LinearOperator<S>& matrix) {
  return multi_vector_ops<S>(matrix.device()).multiplier(*as_matrix(matrix));
}

template <class S>
std::shared_ptr<Matrix<S>> transpose_of(const LinearOperator<S>& matrix) {
  return matrix_with(transposed(as_matrix(matrix)->entries()));
}

// A level's matrix, smoothers and vectors. On the coarsest grid, `before` is the coarse solver.
template <class S>
struct Grid {
  std::shared_ptr<LinearOperator<S>> A;
  std::shared_ptr<KrylovSolver<S>> before = nullptr, after = nullptr;  // Pre- and post-smoother; possibly the same.
  Buffer<S> b = {}, x = {}, spare = {};
  std::vector<std::shared_ptr<Preconditioner<S>>> stand_ins = {};  // The smoothers' preconditioners on multi-vectors.

  Iterate<S> iterate() const { return {x.data(), spare.data()}; }

  // All is collective.
  void allocate() {
    A->device().comm().share_errors([&] {
      for (Buffer<S>* vector : {&b, &x, &spare}) *vector = Buffer<S>(A->device(), A->local_rows(), "a multigrid level");
    });
  }

  void set_up_solvers() const {
    before->set_up();
    if (after != before) after->set_up();
  }

  // The smoothers change places.
  Grid transposed() const {
    Grid grid{transpose_of(*A)};
    grid.allocate();
    const Nesting<S> nesting{Nesting<S>::Role::smoother, Rounding::refused, false, grid.iterate()};
    grid.before = std::make_shared<KrylovSolver<S>>(Operators<S>{grid.A, grid.A}, after->spec(), nesting);
    grid.after = after == before
                     ? grid.before
                     : std::make_shared<KrylovSolver<S>>(Operators<S>{grid.A, grid.A}, before->spec(), nesting);
    grid.set_up_solvers();
    return grid;
  }

  Grid for_multi_vectors() const {
    Grid grid{multiplier(*A)};
    const auto copy_of = [&](const KrylovSolver<S>& solver) {
      Preconditioner<S>& M = *grid.stand_ins.emplace_back(on_multi_vectors(solver.preconditioner()));
      return with_shared_errors(A->device(), [&] { return std::make_shared<KrylovSolver<S>>(solver, grid.A, M); });
    };
    grid.before = copy_of(*before);
    grid.after = after == before ? grid.before : copy_of(*after);
    grid.allocate();
    return grid;
  }
};

template <class S>
struct Level : Grid<S> {
  std::shared_ptr<LinearOperator<S>> P = nullptr, R = nullptr;  // The prolongation and the restriction.
};

template <class T, class S>
struct Cycle {
  using R = Real<T>;

  double unit;  // The levels hold their matrices divided by this power of two, which keeps them in the range of S.
  int visits;
  std::vector<Level<S>> levels = {};
  Grid<T> coarsest = {};
  Buffer<S> coarsest_b = {}, coarsest_x = {};
  Buffer<R> residual_units = {};

  // Collective, like all that follows. Call it once the levels are built.
  void allocate() {
    Device& device = coarsest.A->device();
    coarsest_b = make_buffer<S>(device, coarsest.b.size());
    coarsest_x = make_buffer<S>(device, coarsest.b.size());
    residual_units = make_buffer<R>(device, multi_width);
  }

  // (R A P)^T = P^T A^T R^T, so no level is coarsened or multiplied again.
  Cycle transposed() const {
    Cycle cycle{unit, visits};
    for (const Level<S>& level : levels) {
      cycle.levels.push_back({level.transposed(), transpose_of(*level.R), transpose_of(*level.P)});
      cycle.levels.back().P->prepare(), cycle.levels.back().R->prepare();
    }
    cycle.coarsest = coarsest.transposed();
    cycle.allocate();
    return cycle;
  }

  Cycle for_multi_vectors() const {
    Cycle cycle{unit, visits};
    for (const Level<S>& level : levels)
      cycle.levels.push_back({level.for_multi_vectors(), multiplier(*level.P), multiplier(*level.R)});
    cycle.coarsest = coarsest.for_multi_vectors();
    cycle.allocate();
    return cycle;
  }

  // z = M r, on `width` columns. Each column is scaled to about 1 first, to stay in the range of single precision.
  template <int width>
  void apply(const Layout& layout, const T* r, T* z) const {
    Executor& exec = executor(coarsest.A->device());
    const auto n = static_cast<Local>(layout.local_size());
    if constexpr (std::is_same_v<S, T>) {
      convert(exec, n, run(r), z);
    } else {
      using Sizes = Sums<R, width>;
      R* size = residual_units.data();
      S* b = levels[0].b.data();
      const R rows = R(layout.size()) / width, inverse_unit = R(1 / unit);
      note_bytes(exec, passes<T>(3, n) + passes<S>(2, n));
      exec.sum<Sizes>(
          n / width,
          KRAIT_LAMBDA(Local i) {
            Sizes sizes;
            for (int k = 0; k < width; ++k) sizes.terms[k] = abs(real(r[i * width + k])) + abs(imag(r[i * width + k]));
            return sizes;
          },
          KRAIT_LAMBDA(Sizes sums) {
            for (int k = 0; k < width; ++k) size[k] = power_of_two_near(sums[k] / rows);
          });
      exec.for_each(
          n, KRAIT_LAMBDA(Local i) { b[i] = converted<S>(r[i] * (1 / size[i % width])); });
      const S* x = run(b);
      exec.for_each(
          n, KRAIT_LAMBDA(Local i) { z[i] = converted<T>(x[i]) * (size[i % width] * inverse_unit); });
    }
  }

  // Returns a pointer to the solution.
  const S* run(const S* b) const {
    if (levels.empty()) return solve_coarsest(b);
    Iterate<S> iterate = levels[0].iterate();
    visit(0, b, iterate, Start::zero);
    return iterate.x;
  }

  void visit(std::size_t at, const S* b, Iterate<S>& iterate, Start start) const {
    const Level<S>& level = levels[at];
    level.before->solve(b, iterate, start);
    subtract_product<S>(*level.A, iterate.x, b, iterate.spare);
    const S* correction = coarse_correction(at, iterate.spare);
    S* x = iterate.x;
    for_each_product<S>(
        *level.P, correction, iterate.spare, KRAIT_LAMBDA(Local i, S value) { x[i] += value; });
    level.after->solve(b, iterate, Start::guess);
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
      coarsest.before->solve(b, iterate, Start::zero);
      return iterate.x;
    } else {
      Executor& exec = executor(coarsest.A->device());
      convert(exec, coarsest.b.size(), b, coarsest.b.data());
      coarsest.before->solve(coarsest.b.data(), iterate, Start::zero);
      convert(exec, coarsest.b.size(), iterate.x, coarsest_x.data());
      return coarsest_x.data();
    }
  }
};

template <class T, class S>
class TransposedCycle final : public Preconditioner<T> {
 public:
  TransposedCycle(const Preconditioner<T>& M, const Cycle<T, S>& cycle)
      : Preconditioner<T>(M.columns(), M.rows()), traits_(M.traits()), cycle_(cycle.transposed()) {}

  void apply(const T* r, T* z) const override { cycle_.template apply<1>(this->rows(), r, z); }
  OperatorTraits own_traits() const override { return traits_; }

 private:
  OperatorTraits traits_;
  Cycle<T, S> cycle_;
};

template <class T, class S>
class MultiCycle final : public Preconditioner<T> {
 public:
  MultiCycle(const Layout& layout, const Cycle<T, S>& single)
      : Preconditioner<T>{layout, layout}, cycle_(single.for_multi_vectors()) {}

  void apply(const T* r, T* z) const override {
    const Event event(this->device(), "PCMatApply");
    cycle_.template apply<multi_width>(this->rows(), r, z);
  }

 private:
  Cycle<T, S> cycle_;
};

}  // namespace krait::detail::KRAIT_BACKEND
