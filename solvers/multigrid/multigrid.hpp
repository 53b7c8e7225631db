// Multigrid set-up with Galerkin coarse operators. Levels are computed in the precision T and stored in S.
#pragma once

#include "linalg/matrix/input.hpp"
#include "solvers/multigrid/coarsening/coarsening.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"
#include "solvers/multigrid/cycle.hpp"
#include "solvers/multigrid/galerkin.hpp"
#include "solvers/multigrid/hierarchy.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
using MakeCoarsening = std::unique_ptr<Coarsening<T>> (*)(const Matrix<T>& finest, const amg::Parameters& parameters);

template <class T, class S>
class Multigrid final : public amg::Hierarchy<T> {
 public:
  static constexpr bool is_mixed = !std::is_same_v<S, T>;

  // Collective. For `unit`, see Cycle.
  Multigrid(const Matrix<T>& A, const amg::Parameters& parameters, MakeCoarsening<T> make_coarsening, double unit)
      : amg::Hierarchy<T>(A, parameters), exec_(executor(A.device())), cycle_{unit, parameters.visits} {
    const std::size_t held_before = exec_.held_bytes();
    build(A, *make_coarsening(A, parameters));
    this->bytes_ = exec_.comm().allreduce(exec_.held_bytes() - held_before);
  }

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& finest = *as_matrix(source);
    if (!this->keeps_prolongation(facts_of(finest)) ||
        (is_mixed && !finest.couplings().fit_single_precision(cycle_.unit)))
      return false;
    const Stamp version = version_of_levels();
    Entries<T> coarse;
    const Entries<T>* A = &finest.entries();
    for (std::size_t at = 0; at < cycle_.levels.size(); ++at) {
      const Level<S>& level = cycle_.levels[at];
      take_values(level, *A);
      coarse = galerkin_[at](in_full_precision(*level.R), ghosted(*A), in_full_precision(*level.P));
      A = &coarse;
    }
    take_values(cycle_.coarsest, *A);
    if (version_of_levels() != version) this->advance_version();
    return true;
  }

  void apply(const T* r, T* z) const override { cycle_.template apply<1>(this->rows(), r, z); }

  std::shared_ptr<Preconditioner<T>> for_multi_vectors() const override {
    return has_levels() ? std::make_shared<MultiCycle<T, S>>(multi_layout(this->rows()), cycle_) : nullptr;
  }

  // Mixed-precision smoothers have another scalar type, so own_traits() and update() account for them instead.
  std::vector<LinearOperator<T>*> children() const override {
    std::vector<LinearOperator<T>*> solvers{cycle_.coarsest.before.get()};
    if constexpr (!is_mixed) {
      for (const Level<S>& level : cycle_.levels)
        solvers.insert(solvers.end(), {level.before.get(), level.after.get()});
    }
    return solvers;
  }

  OperatorTraits own_traits() const override {
    OperatorTraits traits{.keeps_definiteness = is_symmetric_, .has_lower_precision = is_mixed};
    for (const Level<S>& level : cycle_.levels) traits += level.before->traits(), traits += level.after->traits();
    return traits;
  }

  bool has_levels() const { return !cycle_.levels.empty(); }

  Entries<T> matrix(int level) const override {
    Entries<T> A = level < std::ssize(cycle_.levels) ? in_full_precision(*cycle_.levels[level].A)
                                                     : in_full_precision(*cycle_.coarsest.A);
    convert(exec_, A.values.size(), A.values.data(), A.values.data(), cycle_.unit);
    return A;
  }

  Entries<T> prolongation(int level) const override { return in_full_precision(*cycle_.levels.at(level).P); }

 private:
  void build(const Matrix<T>& finest, Coarsening<T>& coarsening) {
    const amg::Parameters& parameters = this->parameters_;
    this->of_coarsening_ = coarsening.describe();
    keeps_symmetry_ = coarsening.is_symmetric();
    is_symmetric_ = keeps_symmetry_ && !parameters.post_smoother(0);
    Entries<T> A{lasting_pattern(finest), Buffer<T>::borrow(exec_, finest.values().data(), finest.values().size())};
    for (int at = 0; A.pattern->rows.size() > parameters.coarse_rows && at + 1 < parameters.most_levels; ++at) {
      // Coarser levels need far less memory than the finest has just freed, so they are not expected to run out.
      std::optional<Entries<T>> coarse;
      const auto coarsen = [&] { coarse = add_level_for(A, coarsening, finest.pattern().nonzeros); };
      at == 0 ? coarsen() : exec_.comm().abort_on_any_error(coarsen);
      if (!coarse) break;
      Level<S>& level = cycle_.levels.back();
      set_up<S>(level, A, parameters.smoother(at), parameters.post_smoother(at), at == 0);
      exec_.comm().share_errors([&] { level.P->prepare(), level.R->prepare(); });
      A = std::move(*coarse);
    }
    set_up<T>(cycle_.coarsest, A, parameters.coarse_solver(A.pattern->rows.size()), {}, cycle_.levels.empty());
    cycle_.allocate();
  }

  // Returns the next matrix; or none, if this one is the coarsest.
  std::optional<Entries<T>> add_level_for(const Entries<T>& A, Coarsening<T>& coarsening, Index finest_nonzeros) {
    GhostedCsr<T> rows = ghosted(A);
    std::optional<Transfers<T>> transfers = coarsening.coarsen(rows, A.pattern->halo, int(cycle_.levels.size()));
    if (!transfers) return std::nullopt;
    Level<S>& level = cycle_.levels.emplace_back();
    galerkin_.emplace_back();
    Entries<T> coarse = connect(level, std::move(rows), std::move(*transfers));
    // On a graph that is not a mesh, coarse matrices can fill in. One entry per row of P prevents that.
    const bool fills_in = coarse.pattern->nonzeros > std::max<Index>(2 * finest_nonzeros, 100000);
    if (!fills_in || level.P->columns().block_size() > 1 || !this->parameters_.coarsening) return coarse;
    coarse = {};
    galerkin_.back() = {};
    Transfers<T> sparse = symmetric_transfers(truncate_rows(ghosted(in_full_precision(*level.P)), 1));
    return connect(level, ghosted(A), std::move(sparse));
  }

  // Stores P and R, and returns R A P. The product uses their rounded values, to match what the cycle applies.
  Entries<T> connect(Level<S>& level, GhostedCsr<T> A, Transfers<T> transfers) {
    auto& [P, R] = transfers;
    level.P = stored<S>(P, 1, Format::teams);
    level.R = stored<S>(R, 1, Format::teams);
    if constexpr (is_mixed) {
      convert(exec_, P.values.size(), as_matrix(*level.P)->values().data(), P.values.data());
      convert(exec_, R.values.size(), as_matrix(*level.R)->values().data(), R.values.data());
    }
    return galerkin_.back()(std::move(R), std::move(A), std::move(P));
  }

  template <class U>
  std::shared_ptr<Matrix<U>> stored(const Entries<T>& A, double factor, std::optional<Format> format) const {
    Entries<U> entries{A.pattern, make_buffer<U>(exec_, A.values.size(), "a multigrid level")};
    convert(exec_, A.values.size(), A.values.data(), entries.values.data(), factor);
    auto matrix = matrix_with(std::move(entries));
    if (format) matrix->use_format(*format);
    return matrix;
  }

  template <class U>
  Entries<T> in_full_precision(const LinearOperator<U>& stored_matrix) const {
    const Matrix<U>& A = *as_matrix(stored_matrix);
    Entries<T> entries{A.entries().pattern, make_buffer<T>(exec_, A.values().size())};
    convert(exec_, A.values().size(), A.values().data(), entries.values.data());
    return entries;
  }

  // Coarse matrices are unstructured. The sliced format pays for its copy only with many short rows.
  static Format coarse_format(const BlockPattern& A) {
    return A.rows >= 1 << 18 && A.longest_row <= 200 ? Format::sliced : Format::teams;
  }

  template <class U>
  void set_up(Grid<U>& grid, const Entries<T>& A, const SolverSpec& before, const std::optional<SolverSpec>& after,
              bool is_finest) {
    const Event event(exec_, "MGSmootherSetUp");
    grid.A = stored<U>(A, 1 / cycle_.unit, is_finest ? std::nullopt : std::optional(coarse_format(A.pattern->local)));
    grid.allocate();
    const bool is_hermitian = this->parameters_.facts.is_hermitian && (is_finest || keeps_symmetry_);
    const Nesting<U> nesting{Nesting<U>::Role::smoother, Rounding::refused, is_hermitian, grid.iterate()};
    grid.before = std::make_shared<KrylovSolver<U>>(Operators<U>{grid.A, grid.A}, before, nesting);
    grid.after = after ? std::make_shared<KrylovSolver<U>>(Operators<U>{grid.A, grid.A}, *after, nesting) : grid.before;
    grid.set_up_solvers();
    std::string options = grid.before->as_options();
    if (after) options.append(" ").append(grid.after->as_options());
    this->add_level(*A.pattern, options);
  }

  template <class U>
  void take_values(const Grid<U>& grid, const Entries<T>& A) const {
    Matrix<U>& matrix = *grid.A->source_matrix();
    convert(exec_, A.values.size(), A.values.data(), matrix.values().data(), 1 / cycle_.unit);
    matrix.values_changed();
    grid.set_up_solvers();
  }

  Stamp version_of_levels() const {
    Stamp latest = 0;
    for (const Level<S>& level : cycle_.levels)
      latest = std::max({latest, level.before->version(), level.after->version()});
    return latest;
  }

  Executor& exec_;
  Cycle<T, S> cycle_;
  std::vector<Galerkin<T>> galerkin_;
  bool keeps_symmetry_ = true;  // Each restriction is the adjoint of its prolongation.
  bool is_symmetric_ = true;    // In addition, the pre- and post-smoothers are the same.
};

}  // namespace krait::detail::KRAIT_BACKEND
