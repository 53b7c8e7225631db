// Multigrid set-up with Galerkin coarse operators. Levels are computed in the precision T and stored in S.
#pragma once

#include "core/progress.hpp"
#include "linalg/matrix/input.hpp"
#include "solvers/multigrid/coarsening/coarsening.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"
#include "solvers/multigrid/cycle.hpp"
#include "solvers/multigrid/galerkin.hpp"
#include "solvers/multigrid/hierarchy.hpp"
#include "solvers/multigrid/pruning.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
using MakeCoarsening = std::unique_ptr<Coarsening<T>> (*)(const Matrix<T>& finest, const amg::Parameters& parameters);

template <class T, class S>
void round_and_copy(Executor& exec, const Buffer<T>& given, S* copy) {
  T* values = given.data();
  exec.for_each(
      Local(given.size()), KRAIT_LAMBDA(Local k) { values[k] = converted<T>(copy[k] = converted<S>(values[k])); });
}

// Hands out the transfers that another coarsening has found.
template <class T>
class FoundTransfers final : public Coarsening<T> {
 public:
  FoundTransfers(bool is_symmetric, std::string text) : is_symmetric_(is_symmetric), text_(std::move(text)) {}

  void add(Transfers<T> transfers) { levels_.push_back(std::move(transfers)); }

  std::optional<Transfers<T>> coarsen(const GhostedCsr<T>& /*A*/, const Exchange& /*halo*/, int level) override {
    return level < std::ssize(levels_) ? std::optional(std::move(levels_[level])) : std::nullopt;
  }

  bool is_symmetric() const override { return is_symmetric_; }
  std::string describe() const override { return text_; }

 private:
  std::vector<Transfers<T>> levels_;
  bool is_symmetric_;
  std::string text_;
};

template <class T, class S>
class Multigrid final : public amg::Hierarchy<T> {
 public:
  static constexpr bool is_mixed = !std::is_same_v<S, T>;

  // Collective. For `unit`, see Cycle.
  Multigrid(const Matrix<T>& A, const amg::Parameters& parameters, std::unique_ptr<Coarsening<T>> coarsening,
            double unit, std::vector<Galerkin<T>> planned = {})
      : amg::Hierarchy<T>(A, parameters),
        exec_(executor(A.device())),
        cycle_{unit, parameters.visits},
        galerkin_(std::move(planned)) {
    const std::size_t held_before = exec_.held_bytes();
    build(A, *coarsening);
    this->bytes_ = exec_.comm().allreduce(exec_.held_bytes() - held_before);
  }

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& finest = *as_matrix(source);
    if (!this->keeps_prolongation(facts_of(finest)) ||
        (is_mixed && !finest.couplings().fit_single_precision(cycle_.unit)))
      return false;
    const Stamp version = version_of_levels();
    std::optional<Entries<T>> own;  // The matrix of the level at hand, unless that is the user's.
    if (pruned_pattern_) own = pruned_again(finest, pruned_pattern_);
    if (pruned_pattern_ && !own) return false;
    const Entries<T>* A = own ? &*own : &finest.entries();
    for (std::size_t at = 0; at < cycle_.levels.size(); ++at) {
      const Level<S>& level = cycle_.levels[at];
      take_values(level, *A);
      own = galerkin_[at](in_full_precision(*level.R), ghosted(*A), in_full_precision(*level.P));
      A = &*own;
    }
    take_values(cycle_.coarsest, *A);
    if (version_of_levels() != version) this->advance_version();
    return true;
  }

  void apply(const T* r, T* z) const override { cycle_.template apply<1>(this->rows(), r, z); }

  std::shared_ptr<Preconditioner<T>> for_multi_vectors() const override {
    return has_levels() ? std::make_shared<MultiCycle<T, S>>(multi_layout(this->rows()), cycle_) : nullptr;
  }

  std::shared_ptr<Preconditioner<T>> transposed() override {
    return std::make_shared<TransposedCycle<T, S>>(*this, cycle_);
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
  const Cycle<T, S>& cycle() const { return cycle_; }

  // Collective. The same hierarchy in the precision T. Only the numeric products run again. This object is used up.
  std::shared_ptr<Multigrid<T, T>> promoted(const Matrix<T>& A) && {
    auto found = std::make_unique<FoundTransfers<T>>(keeps_symmetry_, this->of_coarsening_);
    for (const Level<S>& level : cycle_.levels) found->add({in_full_precision(*level.P), in_full_precision(*level.R)});
    cycle_ = {};
    return std::make_shared<Multigrid<T, T>>(A, this->parameters_, std::move(found), 1, std::move(galerkin_));
  }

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
    Progress::stage("Building the multigrid levels");
    this->of_coarsening_ = coarsening.describe();
    keeps_symmetry_ = coarsening.is_symmetric();
    is_symmetric_ = keeps_symmetry_ && !parameters.post_smoother(0);
    Entries<T> A = finest_entries(finest);
    for (int at = 0; A.pattern->rows.size() > parameters.coarse_rows && at + 1 < parameters.most_levels; ++at) {
      // Coarser levels need far less memory than the finest has just freed, so they are not expected to run out.
      std::optional<Entries<T>> coarse;
      const auto coarsen = [&] { coarse = add_level_for(A, coarsening, finest.pattern().nonzeros); };
      at == 0 ? coarsen() : exec_.comm().abort_on_any_error(coarsen);
      if (!coarse) break;
      Level<S>& level = cycle_.levels.back();
      const bool is_minor = parameters.is_minor(A.pattern->nonzeros);
      set_up<S>(level, std::move(A), parameters.smoother(at, is_minor), parameters.post_smoother(at, is_minor),
                at == 0);
      exec_.comm().share_errors([&] { level.P->prepare(), level.R->prepare(), Progress::check(); });
      A = std::move(*coarse);
    }
    const SolverSpec coarse_solver = parameters.coarse_solver(A.pattern->rows.size());
    set_up<T>(cycle_.coarsest, std::move(A), coarse_solver, {}, cycle_.levels.empty());
    cycle_.allocate();
  }

  Entries<T> finest_entries(const Matrix<T>& A) {
    if (!this->parameters_.prunes())
      return {lasting_pattern(A), Buffer<T>::borrow(exec_, A.values().data(), A.values().size())};
    Entries<T> entries = pruned(A);
    pruned_pattern_ = entries.pattern;
    return entries;
  }

  // Returns the next matrix; or none, if this one is the coarsest.
  std::optional<Entries<T>> add_level_for(const Entries<T>& A, Coarsening<T>& coarsening, Index finest_nonzeros) {
    GhostedCsr<T> rows = ghosted(A);
    std::optional<Transfers<T>> transfers = coarsening.coarsen(rows, A.pattern->halo, int(cycle_.levels.size()));
    if (!transfers) return std::nullopt;
    Level<S>& level = cycle_.levels.emplace_back();
    if (galerkin_.size() < cycle_.levels.size()) galerkin_.emplace_back();
    Galerkin<T>& galerkin = galerkin_[cycle_.levels.size() - 1];
    Entries<T> coarse = connect(level, galerkin, std::move(rows), std::move(*transfers));
    // On a graph that is not a mesh, coarse matrices can fill in. One entry per row of P prevents that.
    const bool fills_in = coarse.pattern->nonzeros > std::max<Index>(2 * finest_nonzeros, 100000);
    if (!fills_in || level.P->columns().block_size() > 1 || !this->parameters_.coarsening) return coarse;
    coarse = {};
    galerkin = {};
    Transfers<T> sparse = symmetric_transfers(truncate_rows(ghosted(in_full_precision(*level.P)), 1));
    return connect(level, galerkin, ghosted(A), std::move(sparse));
  }

  // Stores P and R, and returns R A P. The product uses their rounded values, to match what the cycle applies.
  Entries<T> connect(Level<S>& level, Galerkin<T>& galerkin, GhostedCsr<T> A, Transfers<T> transfers) {
    auto& [P, R] = transfers;
    level.P = rounded(P), level.R = rounded(R);
    return galerkin(std::move(R), std::move(A), std::move(P));
  }

  std::shared_ptr<Matrix<S>> rounded(const Entries<T>& transfer) const {
    Entries<S> entries{transfer.pattern, make_buffer<S>(exec_, transfer.values.size(), "a multigrid level")};
    round_and_copy(exec_, transfer.values, entries.values.data());
    auto matrix = matrix_with(std::move(entries));
    matrix->use_format(format_in_place(*transfer.pattern));
    return matrix;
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

  // cuSPARSE spreads a hub's row over many warps.
  static Format format_in_place(const Pattern& A) {
    const BlockView own = A.local.view();
    if (own.longest_row > 2000 && own.longest_row > 30.0 * own.entries / own.rows) return Format::csr;
    return A.rows.block_size() > 1 || A.columns.block_size() > 1 ? Format::blocks : Format::teams;
  }

  // Coarse matrices are unstructured. The sliced format pays for its copy only with many short rows.
  static Format coarse_format(const Pattern& A) {
    const bool has_short_rows = A.rows.block_size() % tile_size != 0 && A.local.longest_row <= 200;
    return has_short_rows && level_repays_slicing<S>(A.local.view()) ? Format::sliced : format_in_place(A);
  }

  template <class U>
  void set_up(Grid<U>& grid, Entries<T> A, const SolverSpec& before, const std::optional<SolverSpec>& after,
              bool is_finest) {
    const Event event(exec_, "MGSmootherSetUp");
    grid.A = stored<U>(A, 1 / cycle_.unit, is_finest ? std::nullopt : std::optional(coarse_format(*A.pattern)));
    A.values = {};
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
  std::shared_ptr<const Pattern> pruned_pattern_;  // Null if the finest level has all of the matrix's entries.
  bool keeps_symmetry_ = true;                     // Each restriction is the adjoint of its prolongation.
  bool is_symmetric_ = true;                       // In addition, the pre- and post-smoothers are the same.
};

}  // namespace krait::detail::KRAIT_BACKEND
