#pragma once

#include <algorithm>
#include <cstdint>

#include "exec/scalar.hpp"
#include "kernels/csr.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Spreads a matrix's entries over the items of a parallel loop. Each row gets a few items, which stride through it. If
// there are hubs, those items take only the head of a row, and further ones share out the tails of all rows.
class EntryWalk {
 public:
  // For a PatternView, or anything with `rows`, `entries`, `longest_row` and `offsets`.
  template <class Rows>
  explicit EntryWalk(const Rows& A) : rows_(A.rows) {
    // An item takes a few entries on average. Tails are not shared out in a remote block.
    const std::int64_t wanted = std::max(A.entries / std::max(A.rows, 1) / 3, A.longest_row / 65536);
    while (2 * items_per_row() <= std::min<std::int64_t>(wanted, most_items_per_row) &&
           2 * std::int64_t{items()} <= most_local_items) {
      ++shift_;
    }
    const auto& block = local_block(A);
    offsets_ = block.offsets;
    const bool has_hubs = most_items_per_row > 1 && block.longest_row > 8 * stretch * items_per_row();
    if (has_hubs && items() < most_local_items / 2)
      head_ = stretch * items_per_row(), tails_ = block.entries / stretch + 1;
  }

  Local items() const { return (rows_ << shift_) + tails_; }
  KRAIT_INLINE Local items_per_row() const { return 1 << shift_; }

  KRAIT_INLINE Local row(Local item) const {
    return is_for_tail(item) ? first_at_least(offsets_, 1, rows_, start_of(item) + 1) - 1 : item >> shift_;
  }

  // The item's place among those of its row. For a tail's it is beyond any row's length.
  KRAIT_INLINE Local turn(Local item) const {
    return is_for_tail(item) ? most_local_items : item & (items_per_row() - 1);
  }

  // Calls visit(k) with the place of each of the item's entries in the local block.
  template <class Visit>
  KRAIT_KERNEL_INLINE void each(Local item, Visit visit) const {
    const Local own = row(item);
    const Offset begin = offsets_[own], length = offsets_[own + 1] - begin;
    const bool is_tail = is_for_tail(item);
    const Offset from = is_tail ? larger(head_, start_of(item) - begin) : turn(item);
    const Offset to = smaller(length, is_tail ? start_of(item) - begin + stretch : head_);
    const Local stride = is_tail ? 1 : items_per_row();
    for (Offset k = from; k < to; k += stride) visit(begin + k);
  }

  // The same over the local and the remote block of a PatternView. Here `visit` also gets the column.
  template <class Whole, class Visit>
  KRAIT_KERNEL_INLINE void each_of_both(const Whole& A, Local item, Visit visit) const {
    each(item, [&](Offset k) { visit(k, A.local.columns[k]); });
    if (!is_for_tail(item)) A.each_remote(row(item), visit, turn(item), items_per_row());
  }

 private:
  // The entries that an item for tails looks at. No head is shorter, so they meet only the tail of the first's row.
  static constexpr Local stretch = 32;

  template <class Rows>
  static const auto& local_block(const Rows& A) {
    if constexpr (requires { A.local; }) {
      return A.local;
    } else {
      return A;
    }
  }

  KRAIT_INLINE bool is_for_tail(Local item) const { return most_items_per_row > 1 && item >> shift_ >= rows_; }
  KRAIT_INLINE Offset start_of(Local item) const { return (item - (rows_ << shift_)) * stretch; }

  const Offset* offsets_ = nullptr;
  Local rows_;
  int shift_ = 0;
  Local head_ = most_local_items, tails_ = 0;
};

}  // namespace krait::detail::KRAIT_BACKEND
