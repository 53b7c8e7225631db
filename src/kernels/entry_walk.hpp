#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/csr.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Spreads a matrix's entries over the items of a parallel loop. Each row gets a few items, which stride through it.
class EntryWalk {
 public:
  // For anything with `rows`, `entries` and `longest_row`.
  template <class Rows>
  explicit EntryWalk(const Rows& A) : rows_(A.rows) {
    // An item takes a few entries on average, and a very long row must not be left to one item.
    const std::int64_t wanted = std::max(A.entries / std::max(A.rows, 1) / 3, A.longest_row / 4096);
    while (2 * items_per_row() <= std::min<std::int64_t>(wanted, most_items_per_row) &&
           2 * std::int64_t{items()} <= most_local_items) {
      ++shift_;
    }
  }

  Local items() const { return rows_ << shift_; }
  KRAIT_INLINE Local items_per_row() const { return 1 << shift_; }
  KRAIT_INLINE Local row(Local item) const { return item >> shift_; }
  KRAIT_INLINE Local turn(Local item) const { return item & (items_per_row() - 1); }

  // Calls visit(k) with the place of each of the item's entries.
  template <class Visit>
  KRAIT_KERNEL_INLINE void each(const Offset* offsets, Local item, Visit visit) const {
    const Offset end = offsets[row(item) + 1];
    for (Offset k = offsets[row(item)] + turn(item); k < end; k += items_per_row()) visit(k);
  }

  // The same over the local and the remote block of a PatternView. Here `visit` also gets the column.
  template <class Whole, class Visit>
  KRAIT_KERNEL_INLINE void each_of_both(const Whole& A, Local item, Visit visit) const {
    A.each(row(item), visit, turn(item), items_per_row());
  }

 private:
  Local rows_;
  int shift_ = 0;
};

}  // namespace krait::detail::KRAIT_BACKEND
