// Smoothed aggregation (Vaněk, Mandel and Brezina, 1996). Nodes are grouped into aggregates. The near-null space,
// restricted to each aggregate, gives the tentative prolongation, which a damped Jacobi step then smooths.
#include "exec/event_log.hpp"
#include "solvers/multigrid/coarsening/coarsening.hpp"
#include "solvers/multigrid/coarsening/graph.hpp"
#include "solvers/multigrid/coarsening/nodes.hpp"
#include "solvers/multigrid/coarsening/scalar_prolongation.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// The near-null space, whose vectors (modes) a level's prolongation must reproduce.
template <class T>
struct NearNullSpace {
  int count = 0;
  Buffer<T> values;  // Row by row.
};

// Row i holds the modes' entries there, in the columns of its node's aggregate.
template <class T>
GhostedCsr<T> cut_into_pieces(const Layout& fine, const Index* aggregate_of_row, const Layout& coarse,
                              const NearNullSpace<T>& modes) {
  Executor& exec = executor(device_of(fine.context()));
  const auto n = static_cast<Local>(fine.local_size());
  const int count = modes.count;
  Buffer<Offset> lengths = make_buffer<Offset>(exec, n + 1);
  Offset* offsets = lengths.data();
  exec.for_each(
      n, KRAIT_LAMBDA(Local i) { offsets[i] = aggregate_of_row[i] < 0 ? 0 : count; });
  GhostedCsr<T> pieces{{fine, coarse, block_from(exec, std::move(lengths), 0), {}}, {}};
  pieces.values = make_buffer<T>(exec, pieces.block.columns.size());
  const Buffer<Index> global_indices = make_buffer<Index>(exec, pieces.values.size());
  Index* global = global_indices.data();
  Local* columns = pieces.block.columns.data();
  T *values = pieces.values.data(), *B = modes.values.data();
  for_each_team(
      exec, pieces.view(), KRAIT_LAMBDA(const Team& team, Local i) {
        team.each(offsets[i], offsets[i + 1], [&](Offset k) {
          const int mode = k - offsets[i];
          columns[k] = k;
          global[k] = aggregate_of_row[i] * count + mode;
          values[k] = B[std::size_t(i) * count + mode];
        });
      });
  renumber(pieces, coarse, global);
  return pieces;
}

// Cholesky factorisation G = R^H R of a row-major n x n array; G is overwritten with R's inverse. A mode that depends
// linearly on earlier ones within the aggregate gets a zero row in R, and a zero row and column in the inverse.
template <class T>
KRAIT_INLINE void factor_and_invert(int n, T* G, T* R, Real<T> tolerance) {
  const auto divided = [&](T x, int i) { return R[i * n + i] == T{} ? T{} : x / real(R[i * n + i]); };
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i <= j; ++i) {
      T rest = G[i * n + j];
      for (int m = 0; m < i; ++m) rest -= conj(R[m * n + i]) * R[m * n + j];
      R[j * n + i] = T{};
      R[i * n + j] = i < j                                         ? divided(rest, i)
                     : real(rest) > tolerance * real(G[j * n + j]) ? T(std::sqrt(real(rest)))
                                                                   : T{};
    }
  }
  for (int j = 0; j < n; ++j) {
    for (int i = n - 1; i >= 0; --i) {
      T rest = i == j ? T{1} : T{};
      for (int m = i + 1; m <= j; ++m) rest -= R[i * n + m] * G[m * n + j];
      G[i * n + j] = divided(rest, i);
    }
  }
}

template <class T>
NearNullSpace<T> constant_modes(Executor& exec, Local rows, int count, Index first_row = 0) {
  NearNullSpace<T> modes{count, make_buffer<T>(exec, std::size_t(rows) * count)};
  T* B = modes.values.data();
  exec.for_each(
      rows, KRAIT_LAMBDA(Local i) {
        for (int mode = 0; mode < count; ++mode)
          B[std::size_t(i) * count + mode] = T(mode == (first_row + i) % count ? 1 : 0);
      });
  return modes;
}

// The matrix's near-null space or null space; or else a constant for each unknown of a node.
template <class T>
NearNullSpace<T> near_null_space_of(const LinearOperator<T>& A, int block_size) {
  Executor& exec = executor(A.device());
  const bool null_space_is_enough = std::ssize(A.null_space().basis) >= block_size;
  const auto& basis = (A.near_null_space().owner || !null_space_is_enough ? A.near_null_space() : A.null_space()).basis;
  if (basis.empty()) return constant_modes<T>(exec, A.local_rows(), block_size, A.rows().first());
  const auto count = static_cast<int>(basis.size());
  NearNullSpace<T> modes{count, make_buffer<T>(exec, std::size_t(A.local_rows()) * count)};
  const auto typical_entry = Real<T>(1 / std::sqrt(double(A.rows().size())));
  for (int mode = 0; mode < count; ++mode) {
    const T* vector = basis[mode];
    T* B = modes.values.data();
    exec.for_each(
        A.local_rows(), KRAIT_LAMBDA(Local i) { B[std::size_t(i) * count + mode] = vector[i] / typical_entry; });
  }
  return modes;
}

// Orthonormalises the modes on each aggregate by Cholesky QR, which also works for aggregates that span ranks. On
// return, `modes` holds the coarse near-null space, which the returned prolongation interpolates to the fine one.
template <class T>
GhostedCsr<T> tentative_prolongation(const Layout& fine, const Index* aggregate_of_row, const Layout& coarse,
                                     NearNullSpace<T>& modes) {
  Executor& exec = executor(device_of(fine.context()));
  const Event event(exec, "MGTentative");
  const int count = modes.count;
  const auto aggregates = static_cast<Local>(coarse.local_size() / count);
  GhostedCsr<T> pieces =
      with_shared_errors(exec, [&] { return cut_into_pieces(fine, aggregate_of_row, coarse, modes); });
  if (count == 1) {
    modes = constant_modes<T>(exec, aggregates, 1);
    return pieces;
  }
  const Entries<T> stored = split(std::move(pieces));
  const GhostedCsr<T> Z = ghosted(stored);
  GhostedCsr<T> gram = spgemm(ghosted(adjoint(stored)), borrowed(Z));
  modes.values = make_buffer<T>(exec, gram.values.size());
  T *G = gram.values.data(), *R = modes.values.data();
  const Real<T> tolerance = std::pow(epsilon<T>, Real<T>(2) / 3);
  exec.for_each(
      aggregates,
      KRAIT_LAMBDA(Local a) { factor_and_invert(count, G + a * count * count, R + a * count * count, tolerance); });
  return spgemm(Z, std::move(gram));
}

// Above scalar_omega, since the l1 row sums overestimate a block matrix's eigenvalues.
constexpr double block_omega = 2.5;

// (I - omega D^-1 A) P, with no copy of A. A row of A P has the columns of P's, unless A has no diagonal entry there.
template <class T>
GhostedCsr<T> smoothed(const GhostedCsr<T>& matrix, GhostedCsr<T> given) {
  Executor& exec = matrix.exec();
  const Event event(exec, "MGSmoothInterpolation");
  const Buffer<Index> given_columns = global_columns(given);
  // Fetching other ranks' rows renumbers a factor's ghost columns in place.
  GhostedCsr<T> factor = borrowed(given);
  if (exec.comm().size() > 1)
    factor.block.columns = with_shared_errors(exec, [&] { return given.block.columns.clone("a prolongation"); });
  GhostedCsr<T> product = spgemm(matrix, std::move(factor));
  const Buffer<Index> product_columns = global_columns(product);
  const CsrView<T> A = matrix.view(), P = given.view(), AP = product.view();
  const Index *of_given = given_columns.data(), *of_product = product_columns.data();
  T* values = product.values.data();
  const auto omega = Real<T>(block_omega);
  for_each_team(
      exec, AP, KRAIT_LAMBDA(const Team& team, Local i) {
        const auto size = team.sum<Real<T>>(A.offsets[i], A.offsets[i + 1], [&](Offset k) { return abs(A.values[k]); });
        const T diagonal = A.at(i, i), damping = size > abs(diagonal) ? T(omega) / (sign(diagonal) * size) : T{};
        team.each(AP.offsets[i], AP.offsets[i + 1], [&](Offset k) {
          T value = -damping * values[k];
          for (Offset j = P.offsets[i]; j < P.offsets[i + 1]; ++j) {
            if (of_given[P.columns[j]] == of_product[AP.columns[k]]) value += P.values[j];
          }
          values[k] = value;
        });
      });
  return product;
}

// I - omega D^-1 A. For a scalar problem, given its strength and its mode B, weak couplings are first lumped onto the
// diagonal. Rows of more than `longest` entries are not smoothed.
template <class T>
GhostedCsr<T> prolongation_smoother(const GhostedCsr<T>& matrix, Index longest, const StrengthView<T>* given_strength,
                                    const T* B) {
  Executor& exec = matrix.exec();
  const Event event(exec, "MGSmoothInterpolation");
  const CsrView<T> A = matrix.view();
  const bool filters = given_strength != nullptr;
  const StrengthView<T> strength = filters ? *given_strength : StrengthView<T>{};
  const auto is_kept = KRAIT_LAMBDA(Local row, Offset k) {
    const int coupling = A.length(row) <= longest && (!filters || strength.is_strong(row, k));
    return coupling + int{A.columns[k] == row} > 0;
  };

  const Buffer<T> diagonals = make_buffer<T>(exec, A.rows), dampings = make_buffer<T>(exec, A.rows);
  T *diagonal = diagonals.data(), *damping = dampings.data();
  const auto omega = Real<T>(filters ? scalar_omega : block_omega);
  for_each_team(
      exec, A, KRAIT_LAMBDA(const Team& team, Local i) {
        const T inverse_mode = filters && B[i] != T{} ? T{1} / B[i] : T{};
        // Factors of 0 and 1 spare a CPU a branch that it cannot predict.
        const auto sums = team.sum<Sums<T, 2>>(A.offsets[i], A.offsets[i + 1], [&](Offset k) {
          const Local j = A.columns[k];
          const Real<T> kept = is_kept(i, k), own = j == i;
          const T lumped = filters ? (1 - kept) * (B[j] * inverse_mode) : T{};
          return Sums<T, 2>{A.values[k] * (lumped + T(own)), (kept - own) * abs(A.values[k])};
        });
        if (!team.leads()) return;
        diagonal[i] = sums[0];
        damping[i] = sums[1] == T{} ? T{} : T(omega) / (sign(A.at(i, i)) * (abs(sums[0]) + real(sums[1])));
      });
  return select<T>(
      matrix, is_kept, KRAIT_LAMBDA(Local row, Offset k) {
        return A.columns[k] == row ? T{1} - damping[row] * diagonal[row] : -damping[row] * A.values[k];
      });
}

// Through hubs, every aggregate is near every other, so a smoothed prolongation makes the coarse matrices dense.
bool fills_in(const MatrixFacts& A) { return A.has_hubs && A.is_like_m_matrix && A.block_size == 1; }

template <class T>
class Aggregation final : public Coarsening<T> {
 public:
  Aggregation(const Matrix<T>& finest, const amg::Parameters& parameters)
      : parameters_(parameters),
        aggressive_levels_(parameters.integer_or("pc_gamg_aggressive_coarsening", 30)),
        smoothing_steps_(parameters.integer_or(
            "pc_gamg_agg_nsmooths", parameters.facts.needs_cautious_multigrid() || fills_in(parameters.facts) ? 0 : 1)),
        given_entries_(parameters.integer_or("pc_gamg_interpolation_entries", -1)),
        modes_(near_null_space_of(finest, parameters.facts.block_size)) {}

  std::optional<Transfers<T>> coarsen(const GhostedCsr<T>& A, const Exchange& halo, int level) override {
    std::optional<GhostedCsr<T>> P = prolongation(A, halo, level);
    return P ? std::optional(symmetric_transfers(std::move(*P))) : std::nullopt;
  }

  std::string describe() const override {
    return parameters_.as_option("pc_gamg_aggressive_coarsening", aggressive_levels_) +
           parameters_.as_option("pc_gamg_agg_nsmooths", smoothing_steps_);
  }

 private:
  std::optional<GhostedCsr<T>> prolongation(const GhostedCsr<T>& A, const Exchange& halo, int level) {
    Executor& exec = A.exec();
    const int node_size = level == 0 ? parameters_.facts.block_size : A.rows.block_size();
    const bool is_scalar = node_size == 1 && modes_.count == 1;
    const std::optional<Nodes> grouping = node_size > 1 ? std::optional(Nodes(A.rows, node_size)) : std::nullopt;
    std::optional<GhostedCsr<T>> nodes;
    if (grouping) nodes = grouping->condensed(A);
    const Exchange node_halo = nodes ? halo_for(nodes->rows, nodes->ghosts) : Exchange();
    const GhostedCsr<T>& coupled = nodes ? *nodes : A;
    const std::optional<double> threshold = parameters_.threshold(level);
    const StrengthRule rule = threshold ? StrengthRule{Measure::symmetric, 0, *threshold}
                                        : StrengthRule{Measure::by_row, parameters_.usual_relative_threshold()};
    const Strength<T> strength = strength_of(coupled, nodes ? node_halo : halo, rule);

    Roots roots;
    {
      const int distance = level < aggressive_levels_ ? 2 : 1;
      const Graph graph = graph_of(coupled, nodes ? node_halo : halo, strength.view, Merits::none);
      roots = choose_roots(graph, distance);
      grow_aggregates(graph, distance, roots.numbers);
    }
    const std::optional<Layout> coarse = coarse_layout(A.rows, roots.counts, modes_.count, parameters_);
    if (!coarse) return std::nullopt;

    if (grouping) roots.numbers = grouping->to_rows(roots.numbers.data());
    if (is_scalar) {
      exec.comm().share_errors([&] {
        if (!A.ghosts.empty()) modes_.values = std::move(modes_.values).grown(exec, A.block.cols, "a near-null space");
      });
      fill_ghosts(exec, halo, modes_.values);
    }
    const Index nonzeros = exec.comm().allreduce(Index{A.block.view().entries});
    // A dense row would make the prolongation, and then the coarse matrix, dense.
    const Index longest_sparse_row = 1000 + 20 * nonzeros / std::max<Index>(A.rows.size(), 1);
    const int most_entries = is_scalar ? most_entries_for(A.rows.size(), nonzeros) : 0;
    if (smoothing_steps_ == 1 && most_entries > 0 && most_entries <= most_scalar_entries) {
      const ScalarAggregates<T> aggregates{roots.numbers.data(), modes_.values.data()};
      if (auto P = scalar_prolongation(A, strength.view, aggregates, *coarse, longest_sparse_row, most_entries)) {
        modes_ = constant_modes<T>(exec, P->own_columns(), 1);
        return P;
      }
    }
    std::optional<GhostedCsr<T>> smoother;
    const bool filters =
        is_scalar || exec.comm().allreduce(Largest<Index>{A.block.longest_row}).value > longest_sparse_row;
    if (smoothing_steps_ > 0 && filters)
      smoother =
          prolongation_smoother(A, longest_sparse_row, is_scalar ? &strength.view : nullptr, modes_.values.data());
    GhostedCsr<T> P = tentative_prolongation(A.rows, roots.numbers.data(), *coarse, modes_);
    for (int step = 0; step < smoothing_steps_; ++step)
      P = smoother ? spgemm(*smoother, std::move(P)) : smoothed(A, std::move(P));
    smoother.reset();
    return truncated(std::move(P), most_entries);
  }

  // Truncation costs iterations. It saves little on a minor level, or where rows are too short to meet many aggregates.
  int most_entries_for(Index rows, Index nonzeros) const {
    if (given_entries_ >= 0) return given_entries_;
    return parameters_.is_minor(nonzeros) ? 8 : nonzeros <= 8 * rows ? 6 : 4;
  }

  const amg::Parameters& parameters_;
  int aggressive_levels_, smoothing_steps_;
  int given_entries_;  // -1 if the option is not given.
  NearNullSpace<T> modes_;
};

}  // namespace

template <class T>
std::unique_ptr<Coarsening<T>> agg(const Matrix<T>& finest, const amg::Parameters& parameters) {
  return std::make_unique<Aggregation<T>>(finest, parameters);
}

KRAIT_INSTANTIATE_FUNCTION(agg)

}  // namespace krait::detail::KRAIT_BACKEND
