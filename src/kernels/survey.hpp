#pragma once

#include <algorithm>

#include "executor.hpp"
#include "kernels/csr.hpp"
#include "kernels/structure.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
Structure survey(Executor& exec, const CsrView<T>& A);

// Shares a matrix's entries out among the items of a loop: a few items for each row, which take its entries in turn.
class EntryWalk {
 public:
  EntryWalk(Local rows, Offset entries, Local longest_row) : rows_(rows) {
    // A few entries for each item; but a row of millions must not fall to one.
    const std::int64_t wanted = std::max(entries / std::max(rows, 1) / 3, longest_row / 4096);
    while (2 * items_per_row() <= std::min<std::int64_t>(wanted, most_items_per_row) &&
           2 * std::int64_t{items()} <= most_local_items) {
      ++shift_;
    }
  }

  Local items() const { return rows_ << shift_; }
  KRAIT_INLINE Local items_per_row() const { return 1 << shift_; }
  KRAIT_INLINE Local row(Local item) const { return item >> shift_; }

  // Calls visit(column, value) for the item's entries.
  template <class T, class Visit>
  KRAIT_KERNEL_INLINE void each(const CsrView<T>& A, Local item, Visit visit) const {
    const Offset end = A.offsets[row(item) + 1];
    for (Offset k = A.offsets[row(item)] + (item & (items_per_row() - 1)); k < end; k += items_per_row()) {
      visit(A.columns[k], A.values[k]);
    }
  }

 private:
  Local rows_;
  int shift_ = 0;
};

}  // namespace krait::detail::KRAIT_BACKEND
