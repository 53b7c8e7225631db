// Gustavson's SpGEMM (1978): each thread sums one row of the product at a time in a dense accumulator.
#pragma once

#include <omp.h>

#include <algorithm>

#include "executor.hpp"
#include "kernels/spgemm.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Calls f(thread, row, last_seen). last_seen[column] is -1 at first, and f keeps it up to date.
template <class F>
void for_product_rows(Executor& exec, Local rows, const BlockView& B, int threads, const F& f) {
  const Buffer<Local> marks(exec, padded_stride(B.cols) * threads, "a matrix product");
#pragma omp parallel num_threads(threads)
  {
    const NoTraps no_traps;
    const int thread = omp_get_thread_num();
    Local* last_seen = marks.data() + padded_stride(B.cols) * thread;
    std::fill_n(last_seen, B.cols, -1);
#pragma omp for schedule(dynamic, 64)
    for (Local row = 0; row < rows; ++row) f(thread, row, last_seen);
  }
}

inline int product_threads(const Executor& exec, const BlockView& A) { return A.entries < 10000 ? 1 : exec.threads(); }

inline void count_product(Executor& exec, const BlockView& A, const BlockView& B, Offset* lengths, int /*sparseness*/) {
  for_product_rows(exec, A.rows, B, product_threads(exec, A), [=](int /*thread*/, Local row, Local* last_seen) {
    Offset length = 0;
    for (Offset k = A.offsets[row], a_end = A.offsets[row + 1]; k < a_end; ++k) {
      for (Offset j = B.offsets[A.columns[k]], b_end = B.offsets[A.columns[k] + 1]; j < b_end; ++j) {
        length += std::exchange(last_seen[B.columns[j]], row) != row ? 1 : 0;
      }
    }
    lengths[row] = length;
  });
}

template <int tile, class T>
void fill_product(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const ProductTarget<T>& C) {
  const int threads = product_threads(exec, A);
  // The spare place lets a column be noted before it is known to be new, with no branch to mispredict.
  const std::size_t sums_each = padded_stride(B.cols), found_each = padded_stride(C.longest_row + 1);
  Buffer<Sums<T, tile>> all_sums(exec, sums_each * threads, "a matrix product");
  const Buffer<Local> all_found(exec, found_each * threads, "a matrix product");
  all_sums.zero();
  for_product_rows(exec, A.rows / tile, B, threads, [&](int thread, Local group, Local* __restrict last_seen) {
    Sums<T, tile>* __restrict sums = all_sums.data() + sums_each * thread;
    Local* __restrict found = all_found.data() + found_each * thread;
    const Local row = group * tile;
    Local length = 0;
    for (Offset k = A.offsets[row], a_end = A.offsets[row + 1]; k < a_end; k += tile) {
      const Tile<T, tile> a(A.values + k, A.length(row));
      const Offset b_begin = B.offsets[A.columns[k]], b_end = B.offsets[A.columns[k] + 1];
      for (Offset j = b_begin; j < b_end; ++j) {
        const Local column = B.columns[j];
        sums[column] += a * values_from<tile>(B.values + j, b_end - b_begin);
        found[length] = column;
        length += std::exchange(last_seen[column], row) != row ? 1 : 0;
      }
    }
    if (C.order == ColumnOrder::rising) std::sort(found, found + length);
    for (Local at = 0; at < length; ++at)
      C.put(C.offsets[row] + at, length, found[at], std::exchange(sums[found[at]], {}));
  });
}

}  // namespace krait::detail::KRAIT_BACKEND
