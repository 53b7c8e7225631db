// Incomplete factors in one CSR matrix: L below the diagonal, with its ones left out, and U on and above it.
#pragma once

#include "exec/scalar.hpp"
#include "kernels/csr.hpp"

namespace krait::detail {

// The entries that an elimination updates: all in the pattern (ILU), or only the diagonal (DILU).
enum class Updates { all, diagonal };

template <class T>
struct FactorView : BlockView {
  const Offset* diagonal;  // The place of each row's pivot.
  T* values;

  // One row of ILU in the IKJ order. The rows that its entries left of the diagonal refer to must be factored already.
  KRAIT_INLINE void eliminate(Local row, Updates updates) const {
    const Offset end = offsets[row + 1];
    for (Offset k = offsets[row]; k < diagonal[row]; ++k) {
      const Offset pivot = diagonal[columns[k]], pivot_end = offsets[columns[k] + 1];
      const T multiplier = values[k] = values[k] / values[pivot];
      const auto update = [&](Offset target, Offset source) {
        if (target >= 0 && source >= 0) values[target] -= multiplier * values[source];
      };
      // The shorter row is looked up in the longer, so that a dense one costs no more than its entries.
      if (updates == Updates::diagonal) {
        update(diagonal[row], find(columns, pivot + 1, pivot_end, row));
      } else if (pivot_end - pivot <= end - k) {
        for (Offset source = pivot + 1; source < pivot_end; ++source)
          update(find(columns, k + 1, end, columns[source]), source);
      } else {
        for (Offset target = k + 1; target < end; ++target)
          update(target, find(columns, pivot + 1, pivot_end, columns[target]));
      }
    }
  }
};

}  // namespace krait::detail
