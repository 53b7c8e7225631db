#pragma once

#include "solvers/multigrid/coarsening/graph.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Orders a row's entries by weight. A hash of the global indices breaks ties, so that no grid direction is favoured.
template <class T>
KRAIT_INLINE Index truncation_rank(Index row, Index column, T value) {
  const std::uint32_t chance = std::uint32_t(column ^ row) * 0x9e3779b1U;
  return Index(rounded_size(float(abs(value))) << 32 | chance);
}

// The factor that restores the sum of a row of `length` entries; or 1, if the kept ones nearly cancel.
template <class T>
KRAIT_INLINE T truncation_scale(Offset length, T whole, T kept) {
  return Real<T>(length) * abs(kept) > Real<T>(0.5) * abs(whole) ? whole / kept : T{1};
}

// Collective. Truncates a prolongation: keeps the largest entries of each row, rescaled to preserve the row sum.
template <class T>
GhostedCsr<T> truncate_rows(const GhostedCsr<T>& P, int most_entries);

// Like truncate_rows(), but returns P itself if the limit is 0 or no row exceeds it.
template <class T>
GhostedCsr<T> truncated(GhostedCsr<T> P, int most_entries) {
  const Local longest = P.exec().comm().allreduce(Largest<Local>{P.block.longest_row}).value;
  if (most_entries == 0 || longest <= most_entries) return P;
  return with_shared_errors(P.exec(), [&] { return truncate_rows(P, most_entries); });
}

}  // namespace krait::detail::KRAIT_BACKEND
