#include "solvers/multigrid/coarsening/truncation.hpp"

#include "exec/event_log.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
GhostedCsr<T> truncate_rows(const GhostedCsr<T>& matrix, int most_entries) {
  Executor& exec = matrix.exec();
  const Event event(exec, "MGTruncate");
  const CsrView<T> P = matrix.view();
  const Buffer<Index> global_indices = global_columns(matrix), least_ranks = make_buffer<Index>(exec, P.rows);
  const Buffer<T> factors = make_buffer<T>(exec, P.rows);
  Index *global = global_indices.data(), *least_rank = least_ranks.data();
  T* factor = factors.data();
  const Index first = matrix.rows.first();
  const auto rank = KRAIT_LAMBDA(Local i, Offset k) {
    return truncation_rank(first + i, global[P.columns[k]], P.values[k]);
  };
  for_each_team(
      exec, P, KRAIT_LAMBDA(const Team& team, Local i) {
        const Offset begin = P.offsets[i], end = P.offsets[i + 1];
        Index least = 0;
        T scale{1};
        if (end - begin > most_entries) {
          least = top<Index>;
          for (int taken = 0; taken < most_entries; ++taken) {
            least = team.sum<Largest<Index>>(
                            begin, end, [&](Offset k) { return Largest<Index>{rank(i, k) < least ? rank(i, k) : -1}; })
                        .value;
          }
          const auto sums = team.sum<Sums<T, 2>>(begin, end, [&](Offset k) {
            return Sums<T, 2>{P.values[k], rank(i, k) >= least ? P.values[k] : T{}};
          });
          scale = truncation_scale(end - begin, sums[0], sums[1]);
        }
        if (!team.leads()) return;
        least_rank[i] = least;
        factor[i] = scale;
      });
  return select<T>(
      matrix, KRAIT_LAMBDA(Local i, Offset k) { return rank(i, k) >= least_rank[i]; },
      KRAIT_LAMBDA(Local i, Offset k) { return P.values[k] * factor[i]; });
}

KRAIT_INSTANTIATE_FUNCTION(truncate_rows)

}  // namespace krait::detail::KRAIT_BACKEND
