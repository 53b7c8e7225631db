#pragma once

#include <cstddef>

#include "exec/buffer.hpp"
#include "exec/portable.hpp"

namespace krait::detail {

// The place of `wanted` among the rising numbers from `low` up to `high`, or -1.
KRAIT_INLINE Offset find(const Local* sorted, Offset low, Offset high, Local wanted) {
  while (low < high) {
    const Offset middle = low + (high - low) / 2;
    if (sorted[middle] == wanted) return middle;
    if (sorted[middle] < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return -1;
}

// A block of a matrix, as kernels see it. Within a row, the columns rise strictly.
template <class T>
struct CsrView {
  Local rows;
  Local cols;
  Offset entries;
  const Offset* offsets;
  const Local* columns;
  const T* values;

  std::size_t bytes() const { return (rows + 1) * sizeof(Offset) + entries * (sizeof(Local) + sizeof(T)); }

  KRAIT_INLINE Local length(Local row) const { return offsets[row + 1] - offsets[row]; }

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

template <class T>
struct CsrBlock {
  Local rows = 0;
  Local cols = 0;
  Buffer<Offset> offsets;
  Buffer<Local> columns;
  Buffer<T> values;

  CsrView<T> view() const {
    return {rows, cols, static_cast<Offset>(values.size()), offsets.data(), columns.data(), values.data()};
  }
};

}  // namespace krait::detail
