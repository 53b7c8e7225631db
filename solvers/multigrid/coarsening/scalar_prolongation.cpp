// Smoothed aggregation's prolongation for a scalar problem, in one pass over the matrix. It equals the plain form in
// agg.cpp, which makes the smoother, the tentative prolongation, their product and its truncation one after another.
#include "solvers/multigrid/coarsening/scalar_prolongation.hpp"

#include "exec/event_log.hpp"
#include "linalg/assembly/pattern_ops.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// A row of the prolongation, in no order. All loops have the same fixed length, so that a GPU keeps it in registers.
template <class T, int room>
struct ProlongationRow {
  static constexpr Index vacant = top<Index>;

  Index columns[room];
  T values[room] = {};
  bool has_overflowed = false;

  KRAIT_KERNEL_INLINE ProlongationRow() {
    for (Index& column : columns) column = vacant;
  }

  KRAIT_KERNEL_INLINE int count() const {
    int filled = 0;
    for (const Index column : columns) filled += column != vacant ? 1 : 0;
    return filled;
  }

  KRAIT_KERNEL_INLINE void add(Index column, T value) {
    bool is_placed = false;
    for (int at = 0; at < room && !is_placed; ++at) {
      is_placed = columns[at] == column || columns[at] == vacant;
      columns[at] = is_placed ? column : columns[at];
      values[at] += is_placed ? value : T{};
    }
    has_overflowed |= !is_placed;
  }

  KRAIT_KERNEL_INLINE void truncate(Index row, int most_entries) {
    const int before = count();
    if (before <= most_entries) return;
    Index ranks[room];
    for (int at = 0; at < room; ++at) ranks[at] = at < before ? truncation_rank(row, columns[at], values[at]) : -1;
    T whole{}, kept{};
    for (int at = 0; at < room; ++at) {
      int above = 0;
      for (const Index rank : ranks) above += rank > ranks[at] ? 1 : 0;
      whole += values[at];
      kept += above < most_entries ? values[at] : T{};
      columns[at] = above < most_entries ? columns[at] : vacant;
    }
    const T scale = truncation_scale(before, whole, kept);
    for (T& value : values) value = value * scale;
  }

  // Calls put(place, column, value) for each entry. The columns rise, with the rank's own first.
  template <class Put>
  KRAIT_KERNEL_INLINE void in_order(Range own, Put put) const {
    Index keys[room];
    for (int at = 0; at < room; ++at) keys[at] = columns[at] - (own.owns(columns[at]) ? own.whole : 0);
    for (int at = 0; at < room; ++at) {
      if (columns[at] == vacant) continue;
      int place = 0;
      for (const Index key : keys) place += key < keys[at] ? 1 : 0;
      put(place, columns[at], values[at]);
    }
  }
};

// Row i of (I - omega D^-1 A) P, where A's weak couplings are lumped onto its diagonal.
template <int room, class T>
KRAIT_KERNEL_INLINE ProlongationRow<T, room> smoothed_row(const StrengthView<T>& strength,
                                                          ScalarAggregates<T> aggregates, bool is_sparse, Local i) {
  // Loads that are under way together. Taken singly, a GPU's threads would evict each other's rows from the cache.
  constexpr int batch = 4;
  const CsrView<T>& A = strength.A;
  const auto [numbers, B] = aggregates;
  ProlongationRow<T, room> row;
  T own{}, weak{};
  Real<T> strong = 0;
  for (Offset first = A.offsets[i], end = A.offsets[i + 1]; first < end; first += batch) {
    Index targets[batch];
    T terms[batch];
    for (int at = 0; at < batch; ++at) {
      const Offset k = smaller(first + at, end - 1);
      const Local j = A.columns[k];
      const T entry = first + at < end ? A.values[k] : T{};
      const bool is_strong = int{is_sparse} * int{first + at < end} * int{strength.is_strong(i, k)} > 0;
      targets[at] = numbers[j] | (is_strong ? 0 : -1), terms[at] = entry * B[j];
      strong += Real<T>(is_strong) * abs(entry);
      own += Real<T>(j == i) * entry;
      weak += Real<T>(!is_strong && j != i) * terms[at];
    }
    for (int at = 0; at < batch; ++at) {
      if (targets[at] >= 0) row.add(targets[at], terms[at]);
    }
  }
  const T diagonal = own + (B[i] == T{} ? T{} : weak / B[i]);
  const T damping = strong == 0 ? T{} : T(Real<T>(scalar_omega)) / (sign(own) * (abs(diagonal) + strong));
  for (T& value : row.values) value = -damping * value;
  if (numbers[i] >= 0) row.add(numbers[i], (T{1} - damping * diagonal) * B[i]);
  return row;
}

// The rows before their offsets are known: entry m of row i is at m n + i.
template <class T>
struct WaitingRows {
  Offset* lengths;  // Above the limit for a row that has overflowed.
  Index* columns;
  T* values;
};

// Few rows meet many aggregates, so those get a second turn with more room.
constexpr int usual_room = 8, most_room = 16;

template <int room, class T>
void find_rows(const GhostedCsr<T>& A, const StrengthView<T>& strength, ScalarAggregates<T> aggregates, Range own,
               Index longest_row, int most_entries, WaitingRows<T> found) {
  const Local n = A.block.rows;
  const Index first = A.rows.first();
  A.exec().for_each(
      n, KRAIT_LAMBDA(Local i) {
        if (room > usual_room && found.lengths[i] <= most_entries) return;
        auto row = smoothed_row<room>(strength, aggregates, strength.A.length(i) <= longest_row, i);
        row.truncate(first + i, most_entries);
        found.lengths[i] = row.has_overflowed ? most_entries + 1 : row.count();
        row.in_order(own, [&](std::size_t place, Index column, T value) {
          found.columns[place * n + i] = column, found.values[place * n + i] = value;
        });
      });
}

template <class T>
GhostedCsr<T> prolongation_on_rank(const GhostedCsr<T>& matrix, const StrengthView<T>& strength,
                                   ScalarAggregates<T> aggregates, const Layout& coarse, Index longest_row,
                                   int most_entries) {
  Executor& exec = matrix.exec();
  const Local n = matrix.block.rows;
  const Buffer<Index> waiting_columns = make_buffer<Index>(exec, std::size_t(n) * most_entries);
  const Buffer<T> waiting_values = make_buffer<T>(exec, waiting_columns.size());
  Buffer<Offset> lengths = make_buffer<Offset>(exec, n + 1);
  Offset* offsets = lengths.data();
  const WaitingRows<T> found{offsets, waiting_columns.data(), waiting_values.data()};
  find_rows<usual_room>(matrix, strength, aggregates, Range(coarse), longest_row, most_entries, found);
  find_rows<most_room>(matrix, strength, aggregates, Range(coarse), longest_row, most_entries, found);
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
          columns[k] = k, global[k] = found.columns[from], values[k] = found.values[from];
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
