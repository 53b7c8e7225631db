#pragma once

#include <cstddef>

#include "exec/portable.hpp"

namespace krait::detail {

// Binary search, as std::lower_bound: the first index in [low, high) whose number is at least `wanted`, or `high`.
template <class Numbers, class Number>
KRAIT_INLINE Offset first_at_least(const Numbers& sorted, Offset low, Offset high, Number wanted) {
  // A factor of 0 or 1 takes the place of a branch that a CPU cannot predict.
  for (Offset left = high - low; left > 0; left /= 2)
    low += Offset{sorted[low + left / 2] < wanted} * (left - left / 2);
  return low;
}

// The index of `wanted` in the sorted range [low, high), or -1.
template <class Number>
KRAIT_INLINE Offset find(const Number* sorted, Offset low, Offset high, Number wanted) {
  const Offset at = first_at_least(sorted, low, high, wanted);
  return at < high && sorted[at] == wanted ? at : -1;
}

// The sparsity pattern of a CSR block, as kernels see it. Each row has sorted columns and no duplicates.
struct BlockView {
  Local rows;
  Local cols;
  Offset entries;
  Local longest_row;
  const Offset* offsets;
  const Local* columns;

  KRAIT_INLINE Local length(Local row) const { return offsets[row + 1] - offsets[row]; }
};

template <class T>
struct CsrView : BlockView {
  const T* values;

  std::size_t bytes() const { return (rows + 1) * sizeof(Offset) + entries * (sizeof(Local) + sizeof(T)); }

  // Zero where nothing is stored.
  KRAIT_INLINE T at(Local row, Local column) const {
    const Offset k = find(columns, offsets[row], offsets[row + 1], column);
    return k < 0 ? T{} : values[k];
  }

  KRAIT_INLINE T row_times(Local row, const T* x) const {
    T sum{};
    const Offset end = offsets[row + 1];
    for (Offset k = offsets[row]; k < end; ++k) sum += values[k] * x[columns[k]];
    return sum;
  }
};

}  // namespace krait::detail
