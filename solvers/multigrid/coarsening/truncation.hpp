#pragma once

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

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
