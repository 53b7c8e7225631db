// Sliced ELLPACK without padding. A slice of 32 rows, one warp's, holds the first entry of each row, then the second
// entry of each row that has one, and so on. So a warp's loads coalesce, and each slice starts at its CSR row offset.
// A column is stored as its distance from the row, in 16 bits if the bandwidth allows.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "kernels/structure.hpp"
#include "row_kernels.hpp"

namespace krait::detail::cuda {

static_assert(slice_rows == warp_size);

// Steps a whole warp through its slice.
class SliceCursor {
 public:
  __device__ SliceCursor(const Offset* offsets, Local rows, Local row) {
    const Offset begin = offsets[min(row, rows)];
    left_ = offsets[min(row + 1, rows)] - begin;
    at_ = __shfl_sync(whole_warp, begin, 0);
  }

  __device__ bool any_left() const { return __any_sync(whole_warp, left_ > 0); }

  // Whether this thread's row has another entry, and where that is.
  __device__ bool next(Offset& position) {
    const bool mine = left_-- > 0;
    const unsigned takers = __ballot_sync(whole_warp, mine);
    position = at_ + __popc(takers & ((1U << lane()) - 1));
    at_ += __popc(takers);
    return mine;
  }

 private:
  Offset at_;
  Local left_;
};

// The source of the rows of A x.
template <class T, class Step>
struct SlicedRows {
  Local rows;
  const Offset* offsets;
  const Step* steps;
  const T* values;
  const T* x;

  __device__ T operator()(Local row) const {
    constexpr int batch = 8;
    T sum{};
    for (SliceCursor cursor(offsets, rows, row); cursor.any_left();) {
      bool present[batch];
      T entries[batch] = {};
      Local step[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        Offset position;
        present[k] = cursor.next(position);
        if (present[k]) {
          step[k] = __ldcs(steps + position);
          entries[k] = load_once(values + position);
        }
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) sum += entries[k] * (present[k] ? x[row + step[k]] : T{});
    }
    return sum;
  }
};

// One of the two is empty. Multigrid's copy of a matrix in single precision shares these with it.
struct SlicedColumns {
  Buffer<std::int16_t> short_steps;
  Buffer<Local> long_steps;
};

template <class T>
class Sliced {
 public:
  static constexpr Format format = Format::sliced;

  static bool can_hold(const BlockView& A, const Structure& /*structure*/) { return A.entries > 0; }
  static bool pays(const BlockView& /*A*/, const Structure& /*structure*/) { return true; }

  Sliced(Executor& exec, const CsrView<T>& A, const Structure& structure);
  bool refresh(Executor& exec, const CsrView<T>& A);

  template <class Use>
  void with_rows(const CsrView<T>& A, const T* x, T* /*scratch*/, const Use& use) const {
    if (is_narrow()) {
      use(SlicedRows<T, std::int16_t>{A.rows, A.offsets, columns_->short_steps.data(), values_.data(), x});
    } else {
      use(SlicedRows<T, Local>{A.rows, A.offsets, columns_->long_steps.data(), values_.data(), x});
    }
  }

  std::string name() const { return is_narrow() ? "slices, 16-bit columns" : "slices, 32-bit columns"; }
  std::size_t bytes(const CsrView<T>& A) const {
    return values_.bytes() + columns_->short_steps.bytes() + columns_->long_steps.bytes() + A.rows * sizeof(Offset);
  }

 private:
  bool is_narrow() const { return columns_->short_steps.size() > 0; }

  Buffer<T> values_;
  std::shared_ptr<SlicedColumns> columns_;
};

// Whether a multigrid level repays the copy. A smaller one has too few rows for a thread each.
template <class T>
bool level_repays_slicing(const BlockView& A) {
  return A.rows >= 1 << 18;
}

}  // namespace krait::detail::cuda
