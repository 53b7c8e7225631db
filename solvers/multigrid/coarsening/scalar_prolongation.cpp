// Smoothed aggregation's prolongation for a scalar problem, in one pass over the matrix. It equals the plain form in
// agg.cpp, which makes the smoother, the tentative prolongation, their product and its truncation one after another.
#include "solvers/multigrid/coarsening/scalar_prolongation.hpp"

#include "exec/event_log.hpp"
#include "linalg/assembly/pattern_ops.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// A row of the prolongation, in no order. It is kept small, because each GPU thread has one.
template <class T>
struct ProlongationRow {
  static constexpr int room = 20;

  int count = 0;
  bool has_overflowed = false;
  Index columns[room];
  T values[room];

  KRAIT_INLINE void add(Index column, T value) {
    int at = 0;
    while (at < count && columns[at] != column) ++at;
    if (at < count) {
      values[at] += value;
    } else if (count < room) {
      columns[count] = column, values[count++] = value;
    } else {
      has_overflowed = true;
    }
  }

  KRAIT_INLINE void truncate(Index row, int most_entries) {
    const int before = count;
    T whole{}, kept{};
    for (int at = 0; at < count; ++at) whole += values[at];
    while (count > most_entries) {
      Smallest<Index> least;
      int place = 0;
      for (int at = 0; at < count; ++at) {
        const Index rank = truncation_rank(row, columns[at], values[at]);
        if (rank < least.value) least.value = rank, place = at;
      }
      --count;
      columns[place] = columns[count], values[place] = values[count];
    }
    for (int at = 0; at < count; ++at) kept += values[at];
    const T scale = truncation_scale(before, whole, kept);
    for (int at = 0; at < count; ++at) values[at] = values[at] * scale;
  }

  // The entry's place once the columns rise, with the rank's own first.
  KRAIT_INLINE int sorted_place(int at, Range own) const {
    const auto key = [&](int which) { return columns[which] + (own.owns(columns[which]) ? 0 : own.whole); };
    int place = 0;
    for (int other = 0; other < count; ++other) place += key(other) < key(at) ? 1 : 0;
    return place;
  }
};

// Row i of (I - omega D^-1 A) P, where A's weak couplings are lumped onto its diagonal.
template <class T>
KRAIT_INLINE void smooth_row(const StrengthView<T>& strength, ScalarAggregates<T> aggregates, bool is_sparse, Local i,
                             ProlongationRow<T>& row) {
  const CsrView<T>& A = strength.A;
  const auto [numbers, B] = aggregates;
  T own{}, weak{};
  Real<T> strong = 0;
  for (Offset k = A.offsets[i], end = A.offsets[i + 1]; k < end; ++k) {
    const Local j = A.columns[k];
    const T term = A.values[k] * B[j];
    if (is_sparse && strength.is_strong(i, k)) {
      strong += abs(A.values[k]);
      if (numbers[j] >= 0) row.add(numbers[j], term);
    } else if (j == i) {
      own = A.values[k];
    } else {
      weak += term;
    }
  }
  const T diagonal = own + (B[i] == T{} ? T{} : weak / B[i]);
  const T damping = strong == 0 ? T{} : T(Real<T>(scalar_omega)) / (sign(own) * (abs(diagonal) + strong));
  for (int at = 0; at < row.count; ++at) row.values[at] = -damping * row.values[at];
  if (numbers[i] >= 0) row.add(numbers[i], (T{1} - damping * diagonal) * B[i]);
}

// A row that overflows gets a length above the limit.
template <class T>
GhostedCsr<T> prolongation_on_rank(const GhostedCsr<T>& matrix, const StrengthView<T>& strength,
                                   ScalarAggregates<T> aggregates, const Layout& coarse, Index longest_row,
                                   int most_entries) {
  Executor& exec = matrix.exec();
  const Local n = matrix.block.rows;
  // The lengths are not known yet, so entry m of row i waits at m n + i.
  const Buffer<Index> waiting_columns = make_buffer<Index>(exec, std::size_t(n) * most_entries);
  const Buffer<T> waiting_values = make_buffer<T>(exec, waiting_columns.size());
  Buffer<Offset> lengths = make_buffer<Offset>(exec, n + 1);
  Index* found_columns = waiting_columns.data();
  T* found_values = waiting_values.data();
  Offset* offsets = lengths.data();
  const Index first = matrix.rows.first();
  const Range own(coarse);
  exec.for_each(
      n, KRAIT_LAMBDA(Local i) {
        ProlongationRow<T> row;
        smooth_row(strength, aggregates, strength.A.length(i) <= longest_row, i, row);
        if (row.count > most_entries) row.truncate(first + i, most_entries);
        offsets[i] = row.has_overflowed ? most_entries + 1 : row.count;
        for (int at = 0; at < row.count; ++at) {
          const std::size_t to = std::size_t(row.sorted_place(at, own)) * n + i;
          found_columns[to] = row.columns[at], found_values[to] = row.values[at];
        }
      });
  GhostedCsr<T> P{{matrix.rows, coarse, block_from(exec, std::move(lengths), 0), {}}, {}};
  if (P.block.longest_row > most_entries) return P;

  P.values = make_buffer<T>(exec, P.block.columns.size());
  const Buffer<Index> global_indices = make_buffer<Index>(exec, P.values.size());
  Index* global = global_indices.data();
  Local* columns = P.block.columns.data();
  T* values = P.values.data();
  exec.for_each(
      n, KRAIT_LAMBDA(Local i) {
        std::size_t from = i;
        for (Offset k = offsets[i], end = offsets[i + 1]; k < end; ++k, from += n)
          columns[k] = k, global[k] = found_columns[from], values[k] = found_values[from];
      });
  renumber(P, coarse, global);
  return P;
}

}  // namespace

template <class T>
std::optional<GhostedCsr<T>> scalar_prolongation(const GhostedCsr<T>& A, const StrengthView<T>& strength,
                                                 ScalarAggregates<T> aggregates, const Layout& coarse,
                                                 Index longest_row, int most_entries) {
  Executor& exec = A.exec();
  const Event event(exec, "MGSmoothInterpolation");
  GhostedCsr<T> P = with_shared_errors(
      exec, [&] { return prolongation_on_rank(A, strength, aggregates, coarse, longest_row, most_entries); });
  if (exec.comm().allreduce(Largest<Local>{P.block.longest_row}).value > most_entries) return std::nullopt;
  return P;
}

KRAIT_INSTANTIATE_FUNCTION(scalar_prolongation)

}  // namespace krait::detail::KRAIT_BACKEND
