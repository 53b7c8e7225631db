#pragma once

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Collective. Keeps the largest entries of each row, and scales them to the sum that the row had.
template <class T>
GhostedCsr<T> cut(const GhostedCsr<T>& P, int most_entries);

// The same, unless the limit is 0 or no row is past it.
template <class T>
GhostedCsr<T> truncated(GhostedCsr<T> P, int most_entries) {
  const Local longest = P.exec().comm().combine(Largest<Local>{P.block.longest_row}).value;
  if (most_entries == 0 || longest <= most_entries) return P;
  return locally(P.exec(), [&] { return cut(P, most_entries); });
}

}  // namespace krait::detail::KRAIT_BACKEND
