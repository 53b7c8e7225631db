// Gustavson's SpGEMM (1978): each thread sums one row of the product at a time in a dense accumulator.
#pragma once

#include <omp.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "executor.hpp"
#include "kernels/spgemm.hpp"
#include "kernels/tiles.hpp"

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

// The rows of B that A's entries pick lie far apart, and the loop over each ends in a branch that stalls the loads. So
// they are asked for ahead of their use. g++ would drop a call that only prefetches, unless it is inlined first.
template <class T>
[[gnu::always_inline]] inline void prefetch_later_rows(const BlockView& A, Offset k, const CsrView<T>& B) {
  constexpr Offset ahead = 6, line = 64 / sizeof(T);
  if (k >= A.entries - 2 * ahead) return;
  __builtin_prefetch(B.offsets + A.columns[k + 2 * ahead]);
  const Offset first = B.offsets[A.columns[k + ahead]];
  __builtin_prefetch(B.columns + first);
  __builtin_prefetch(B.values + first), __builtin_prefetch(B.values + first + line);
}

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

// Sorts distinct numbers. A few are ranked by comparing all with all, which vectorises and takes no branch.
inline void sort_columns(Local* columns, Local count) {
  constexpr int few = 96, step = 8;
  if (count > few) return std::sort(columns, columns + count);
  Local given[few + step], ranks[few];
  std::fill_n(std::copy_n(columns, count, given), step, std::numeric_limits<Local>::max());
  for (int at = 0; at < count; ++at) {
    Local below[step] = {};
    for (int other = 0; other < count; other += step) {
#pragma omp simd
      for (int lane = 0; lane < step; ++lane) below[lane] += Local{given[other + lane] < given[at]};
    }
    ranks[at] = std::accumulate(below, below + step, 0);
  }
  for (int at = 0; at < count; ++at) columns[ranks[at]] = given[at];
}

// Finds each row's columns. Calls add(thread, k)(j, column) for its terms, then put(thread, place, column) for its
// entries.
template <class T, class Add, class Put>
void gather_rows(Executor& exec, const BlockView& A, const BlockView& B, const ProductTarget<T>& C, Add add, Put put) {
  const int threads = product_threads(exec, A);
  // The spare place lets a column be noted before it is known to be new, with no branch to mispredict.
  const std::size_t found_each = padded_stride(C.longest_row + 1);
  const Buffer<Local> all_found(exec, found_each * threads, "a matrix product");
  for_product_rows(exec, A.rows, B, threads,
                   [=, first_found = all_found.data()](int thread, Local row, Local* __restrict last_seen) {
                     Local* __restrict found = first_found + found_each * thread;
                     Local length = 0;
                     for (Offset k = A.offsets[row], a_end = A.offsets[row + 1]; k < a_end; ++k) {
                       const auto add_term = add(thread, k);
                       for (Offset j = B.offsets[A.columns[k]], b_end = B.offsets[A.columns[k] + 1]; j < b_end; ++j) {
                         const Local column = found[length] = B.columns[j];
                         add_term(j, column);
                         length += std::exchange(last_seen[column], row) != row ? 1 : 0;
                       }
                     }
                     if (C.order == ColumnOrder::rising) sort_columns(found, length);
                     for (Offset at = 0, place = C.offsets[row]; at < length; ++at, ++place)
                       put(thread, place, C.columns[place] = found[at]);
                   });
}

inline void list_product(Executor& exec, const BlockView& A, const BlockView& B, const ProductTarget<float>& C) {
  gather_rows(
      exec, A, B, C, [](auto...) { return [](auto...) {}; }, [](auto...) {});
}

template <class T>
void fill_product(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const ProductTarget<T>& C) {
  const std::size_t stride = padded_stride(B.cols);
  Buffer<T> all_sums(exec, stride * product_threads(exec, A), "a matrix product");
  all_sums.zero();
  T* sums = all_sums.data();
  gather_rows(
      exec, A, B, C,
      [=](int thread, Offset k) {
        prefetch_later_rows(A, k, B);
        return [own = sums + stride * thread, a = A.values[k], b = B.values](Offset j, Local column) {
          own[column] += a * b[j];
        };
      },
      [=](int thread, Offset place, Local column) {
        C.values[place] = std::exchange(sums[stride * thread + column], {});
      });
}

// Adds the product of the tile a and `width` columns of b to c. Those two are given by their first entry and the length
// of their matrix's rows.
template <int width, class T>
KRAIT_INLINE void add_tile_product(const T (&a)[tile_size][tile_size], const T* __restrict b, Local b_length,
                                   T* __restrict c, Local c_length) {
  for (int r = 0; r < tile_size; ++r) {
#pragma omp simd
    for (int j = 0; j < width; ++j)
      c[r * c_length + j] += a[r][0] * b[j] + a[r][1] * b[b_length + j] + a[r][2] * b[2 * b_length + j];
  }
}

template <class T>
[[gnu::always_inline]] inline void prefetch_tile_row(const CsrView<T>& B, Local row) {
  constexpr int line = 64 / sizeof(T);
  __builtin_prefetch(B.columns + B.offsets[row]);
  for (Offset j = B.offsets[row], end = B.offsets[row + tile_size]; j < end; j += line)
    __builtin_prefetch(B.values + j);
}

template <class T>
void fill_tiles(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const BlockView& tiles,
                const ProductTarget<T>& C) {
  for_product_rows(exec, tiles.rows, B, product_threads(exec, A), [=](int /*thread*/, Local group, Local* position) {
    const Local row = group * tile_size, length = tiles.length(group) * tile_size, a_length = A.length(row);
    Local* columns = C.columns + C.offsets[row];
    T* __restrict values = C.values + C.offsets[row];
    for (Local at = 0; at < length; ++at)
      columns[at] = tiles.columns[tiles.offsets[group] + at / tile_size] * tile_size + at % tile_size;
    for (Local at = 0; at < length; at += tile_size) position[columns[at]] = at;
    for (int r = 1; r < tile_size; ++r) std::copy_n(columns, length, columns + r * length);
    std::fill_n(values, tile_size * length, T{});
    for (Offset k = A.offsets[row]; k < A.offsets[row + 1]; k += tile_size) {
      if (k + tile_size < A.offsets[row + 1]) prefetch_tile_row(B, A.columns[k + tile_size]);
      T a[tile_size][tile_size];
      for (int r = 0; r < tile_size; ++r) std::copy_n(A.values + k + r * a_length, tile_size, a[r]);
      const Local b_length = B.length(A.columns[k]);
      for (Offset j = B.offsets[A.columns[k]], b_end = j + b_length; j < b_end; j += tile_size) {
        T* tile = values + position[B.columns[j]];
        // The six rigid-body modes make tiles come in pairs, which fill whole vector registers.
        if (j + tile_size < b_end && B.columns[j + tile_size] == B.columns[j] + tile_size) {
          add_tile_product<2 * tile_size>(a, B.values + j, b_length, tile, length);
          j += tile_size;
        } else {
          add_tile_product<tile_size>(a, B.values + j, b_length, tile, length);
        }
      }
    }
  });
}

}  // namespace krait::detail::KRAIT_BACKEND
