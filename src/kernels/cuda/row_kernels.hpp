// Kernel fusion by rows. A "source" computes one value for each row, and the same kernel passes it to a consumer.
//
// On the GPU a source has `rows` and is called with a row, one thread for each. Whole warps call it, so the last
// warp may pass rows beyond the end; the values of those are dropped.
#pragma once

#include <cstdint>
#include <vector>

#include "executor.hpp"

namespace krait::detail::cuda {

// Threads that share a row read its entries together.
constexpr int most_items_per_row = warp_size;

// A streaming load: a matrix entry is read once, so it should be evicted from the cache first.
template <class T>
__device__ T load_once(const T* from) {
  if constexpr (is_complex<T>) {
    return {__ldcs(&from->re), __ldcs(&from->im)};
  } else {
    return __ldcs(from);
  }
}

inline Local in_whole_warps(Local rows) { return (rows + warp_size - 1) / warp_size * warp_size; }

// Rows that need ghost values. Their partial results go to `values` and not to the consumer.
template <class T>
struct Waiting {
  const std::uint32_t* marks = nullptr;  // A bit for each row.
  T* values = nullptr;
};

template <class T>
class WaitingRows {
 public:
  // `rows` is sorted.
  WaitingRows(Executor& exec, Local all, const std::vector<Local>& rows) {
    std::vector<std::uint32_t> marks(rows.empty() ? 0 : all / warp_size + 1);
    for (const Local row : rows) marks[row / warp_size] |= 1U << row % warp_size;
    marks_ = Buffer<std::uint32_t>(exec, marks, "a halo");
  }

  Waiting<T> into(T* values) const { return {marks_.data(), values}; }

 private:
  Buffer<std::uint32_t> marks_;
};

template <class Terms, class T, class Each>
struct UnlessWaiting {
  Waiting<T> waiting;
  Each each;

  __device__ Terms operator()(Local row, T value) const {
    if (!waiting.marks || (__ldg(waiting.marks + unsigned(row) / warp_size) >> unsigned(row) % warp_size & 1) == 0)
      return each(row, value);
    waiting.values[row] = value;
    return Terms();
  }
};

template <class Terms, class Source, class Each>
struct FusedRow {
  Source source;
  Each each;

  __device__ Terms operator()(Local row) const {
    const auto value = source(row);
    if (row >= source.rows) return Terms();
    return each(row, value);
  }
};

// Calls each(i, value) for every row.
template <class Source, class Each>
void for_each_row(Executor& exec, const Source& source, Each each) {
  exec.for_each(in_whole_warps(source.rows), FusedRow<void, Source, Each>{source, each});
}

// Like Executor::sum, over the terms that each(i, value) returns.
template <class Terms, class Source, class Each, class Then>
void sum_rows(Executor& exec, const Source& source, Each each, Then then, PartialSum<Terms> partial = {}) {
  exec.sum<Terms>(in_whole_warps(source.rows), FusedRow<Terms, Source, Each>{source, each}, then, partial);
}

// A source that reads its values from an array.
template <class T>
struct StoredRows {
  Local rows;
  const T* values;

  __device__ T operator()(Local row) const { return row < rows ? values[row] : T{}; }
};

}  // namespace krait::detail::cuda
