// A multigrid preconditioner for T whose levels are stored in S. They are built in T, one from the other.
#pragma once

#include "linalg/matrix/input.hpp"
#include "solvers/multigrid/coarsening/coarsening.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"
#include "solvers/multigrid/cycle.hpp"
#include "solvers/multigrid/galerkin.hpp"
#include "solvers/multigrid/hierarchy.hpp"
#include "solvers/multigrid/traits.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T, class S>
class Multigrid final : public amg::Hierarchy<T> {
 public:
  static constexpr bool is_mixed = !std::is_same_v<S, T>;

  // Collective. For `unit`, see Cycle.
  Multigrid(const Matrix<T>& A, const amg::Parameters& parameters, double unit)
      : amg::Hierarchy<T>(A, parameters), exec_(executor(A.device())), cycle_{unit, parameters.visits} {
    const std::size_t held_before = exec_.held_bytes();
    build(A);
    this->bytes_ = exec_.comm().combine(exec_.held_bytes() - held_before);
  }

  bool refresh(const LinearOperator<T>& map) override {
    const Matrix<T>& finest = *as_matrix(map);
    if (!this->keeps_interpolation(amg::traits_of(finest)) ||
        (is_mixed && !finest.couplings().fit_single_precision(cycle_.unit)))
      return false;
    const Stamp launches = version_of_levels();
    Entries<T> coarse;
    const Entries<T>* A = &finest.entries();
    for (std::size_t at = 0; at < cycle_.levels.size(); ++at) {
      const Level<S>& level = cycle_.levels[at];
      take_values(level, *A);
      coarse = galerkin_[at](in_full_precision(*level.R), ghosted(*A), in_full_precision(*level.P));
      A = &coarse;
    }
    take_values(cycle_.coarsest, *A);
    return version_of_levels() == launches;
  }

  void apply(const T* r, T* z) const override { cycle_.template apply<1>(this->rows(), r, z); }

  std::shared_ptr<LinearOperator<T>> make_wide() const override {
    return has_levels() ? std::make_shared<MultiCycle<T, S>>(wide(this->rows()), cycle_) : nullptr;
  }

  bool rounds() const override { return is_mixed; }

  bool varies() const override {
    return !all_solvers([](const auto& solver) { return !solver.varies(); });
  }

  bool can_be_recorded() const override {
    return all_solvers([](const auto& solver) { return solver.can_be_recorded(); });
  }

  bool keeps_definiteness() const override {
    return all_solvers([](const auto& solver) { return solver.keeps_definiteness(); });
  }

  bool has_levels() const { return !cycle_.levels.empty(); }

  Entries<T> matrix(int level) const override {
    Entries<T> A = level < std::ssize(cycle_.levels) ? in_full_precision(*cycle_.levels[level].A)
                                                     : in_full_precision(*cycle_.coarsest.A);
    convert(exec_, A.values.size(), A.values.data(), A.values.data(), cycle_.unit);
    return A;
  }

  Entries<T> interpolation(int level) const override { return in_full_precision(*cycle_.levels.at(level).P); }

 private:
  template <class Test>
  bool all_solvers(const Test& test) const {
    const auto passes = [&](const auto& grid) { return test(*grid.solver); };
    return std::all_of(cycle_.levels.begin(), cycle_.levels.end(), passes) && passes(cycle_.coarsest);
  }

  void build(const Matrix<T>& finest) {
    const amg::Parameters& parameters = this->parameters_;
    Coarsener<T> coarsener(finest, parameters);
    Entries<T> A{lasting_pattern(finest), Buffer<T>::borrow(exec_, finest.values().data(), finest.values().size())};
    for (int at = 0;; ++at) {
      // A coarser level takes far less memory than the finest has just given back.
      std::optional<Entries<T>> coarse;
      const auto coarsen = [&] { coarse = add_level_for(A, coarsener, finest.pattern().nonzeros); };
      at == 0 ? coarsen() : exec_.comm().abort_on_any_error(coarsen);
      if (!coarse) break;
      Level<S>& level = cycle_.levels.back();
      set_up<S>(level, A, parameters.smoother(at), at == 0);
      exec_.comm().share_errors([&] { level.P->prepare(), level.R->prepare(); });
      A = std::move(*coarse);
    }
    set_up<T>(cycle_.coarsest, A, parameters.coarse_solver(A.pattern->rows.size()), cycle_.levels.empty());
    cycle_.allocate();
  }

  // Returns the next matrix; or none, if this one is the coarsest.
  std::optional<Entries<T>> add_level_for(const Entries<T>& A, Coarsener<T>& coarsener, Index finest_nonzeros) {
    GhostedCsr<T> rows = ghosted(A);
    std::optional<Entries<T>> P = coarsener.next(rows, A.pattern->halo);
    if (!P) return std::nullopt;
    Level<S>& level = cycle_.levels.emplace_back();
    galerkin_.emplace_back();
    Entries<T> coarse = connect(level, std::move(rows), std::move(*P));
    // On a graph that is no mesh, coarse levels can fill in. With one entry in each row of P they cannot.
    const bool fills_in = coarse.pattern->nonzeros > std::max<Index>(2 * finest_nonzeros, 100000);
    if (!fills_in || level.P->columns().block_size() > 1) return coarse;
    coarse = {};
    galerkin_.back() = {};
    P = split(cut(ghosted(in_full_precision(*level.P)), 1));
    return connect(level, ghosted(A), std::move(*P));
  }

  // Stores the transfers, and returns the coarse matrix. That must go with P as it is stored, so P is rounded too.
  Entries<T> connect(Level<S>& level, GhostedCsr<T> A, Entries<T> P) {
    level.P = stored<S>(P, 1, Format::teams);
    convert(exec_, P.values.size(), as_matrix(*level.P)->values().data(), P.values.data());
    Entries<T> restriction = adjoint(P);
    level.R = stored<S>(restriction, 1, Format::teams);
    return galerkin_.back()(std::move(restriction), std::move(A), std::move(P));
  }

  template <class U>
  std::shared_ptr<Matrix<U>> stored(const Entries<T>& A, double factor, std::optional<Format> format) const {
    Entries<U> entries{A.pattern, make_buffer<U>(exec_, A.values.size(), "a multigrid level")};
    convert(exec_, A.values.size(), A.values.data(), entries.values.data(), factor);
    auto matrix = std::make_shared<Matrix<U>>(A.pattern->rows, A.pattern->columns);
    matrix->replace(std::move(entries));
    if (format) matrix->use_format(*format);
    return matrix;
  }

  template <class U>
  Entries<T> in_full_precision(const LinearOperator<U>& map) const {
    const Matrix<U>& A = *as_matrix(map);
    Entries<T> entries{A.entries().pattern, make_buffer<T>(exec_, A.values().size())};
    convert(exec_, A.values().size(), A.values().data(), entries.values.data());
    return entries;
  }

  // Coarse matrices have no structure. Slices need many short rows to fill a GPU, and to be worth a second copy.
  static Format coarse_format(const BlockPattern& A) {
    return A.rows >= 1 << 18 && A.longest_row <= 200 ? Format::sliced : Format::teams;
  }

  template <class U>
  void set_up(Grid<U>& grid, const Entries<T>& A, const OptionReader& options, bool is_finest) {
    const Event event(exec_, "MGSmootherSetUp");

    grid.A = stored<U>(A, 1 / cycle_.unit, is_finest ? std::nullopt : std::optional(coarse_format(A.pattern->local)));
    grid.solver = std::make_unique<NestedSolver<U>>(grid.A, grid.A, options, Rounding::refused,
                                                    this->parameters_.traits.is_hermitian);
    grid.allocate();
    grid.solver->prepare(grid.iterate());
    this->add_level(*A.pattern, grid.solver->options());
  }

  template <class U>
  void take_values(const Grid<U>& grid, const Entries<T>& A) const {
    auto& matrix = static_cast<Matrix<U>&>(*grid.A);
    convert(exec_, A.values.size(), A.values.data(), matrix.values().data(), 1 / cycle_.unit);
    matrix.values_changed();
    grid.solver->prepare(grid.iterate());
  }

  Stamp version_of_levels() const {
    Stamp latest = cycle_.coarsest.solver->version();
    for (const Level<S>& level : cycle_.levels) latest = std::max(latest, level.solver->version());
    return latest;
  }

  Executor& exec_;
  Cycle<T, S> cycle_;
  std::vector<Galerkin<T>> galerkin_;
};

}  // namespace krait::detail::KRAIT_BACKEND
