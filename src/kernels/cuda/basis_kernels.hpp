// The two passes of classical Gram-Schmidt over a Krylov basis V: the dot products V^H w, and the combination V y.
#pragma once

#include <algorithm>

#include "exec/scalar.hpp"
#include "kernels/basis.hpp"
#include "row_kernels.hpp"

namespace krait::detail::cuda {

// The source of the rows of V y. It starts with the last columns, which the projection has just left in the cache.
template <class T, class Stored = T>
struct CombinationRows {
  Local rows;
  BasisView<Stored> V;
  const T* y;

  __device__ T operator()(Local row) const {
    constexpr int batch = sizeof(Stored) == 4 ? 16 : 8;
    const int count = row < rows ? *V.count : 0;
    T sum{};
    for (int last = count - 1; last >= 0; last -= batch) {
      Stored entries[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) entries[k] = k <= last ? V.column(last - k)[row] : Stored{};
#pragma unroll
      for (int k = 0; k < batch; ++k) sum += converted<T>(entries[k]) * y[max(last - k, 0)];
    }
    return sum;
  }
};

constexpr int projection_rows_per_thread = 4;
constexpr int projection_tile = projection_rows_per_thread * block_size;

// This warp's part of the dot products with 32 columns from `first` on. Lane k returns that of column first + k.
template <class T, class Stored, class W>
__device__ T project_in_warp(const BasisView<Stored>& V, int first, int count, const W& w) {
  constexpr int each = projection_rows_per_thread;
  constexpr int batch = sizeof(Stored) == 4 ? 8 : 4;
  T mine{};
  for (unsigned tile = blockIdx.x * projection_tile; tile < unsigned(V.rows); tile += gridDim.x * projection_tile) {
    const Local row = tile + threadIdx.x;
    T ws[each];
#pragma unroll
    for (int r = 0; r < each; ++r) ws[r] = row + r * block_size < V.rows ? w(row + r * block_size) : T{};
    for (int c = 0; c < count; c += batch) {
      Stored entries[batch][each];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
#pragma unroll
        for (int r = 0; r < each; ++r) {
          const bool present = c + k < count && row + r * block_size < V.rows;
          entries[k][r] = present ? V.column(first + c + k)[row + r * block_size] : Stored{};
        }
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        T dot{};
#pragma unroll
        for (int r = 0; r < each; ++r) dot += conj(converted<T>(entries[k][r])) * ws[r];
        dot = add_over_warp(dot);
        if (lane() == c + k) mine += dot;
      }
    }
  }
  return mine;
}

template <class T, class Stored, class W, class Then>
__global__ void __launch_bounds__(block_size)
    projection_kernel(const int* gate, BasisView<Stored> V, T* partials, unsigned* arrivals, T* dots, const W w,
                      const Then then) {
  if (!pass_gate(gate)) return;
  __shared__ __align__(16) char storage[block_size * sizeof(T)];
  auto* of_thread = reinterpret_cast<T*>(storage);
  const int count = *V.count;
  for (int first = 0; first < count; first += warp_size) {
    of_thread[threadIdx.x] = project_in_warp<T>(V, first, min(warp_size, count - first), w);
    __syncthreads();
    if (warp() == 0 && first + lane() < count) {
      T dot{};
      for (int other = 0; other < warps_per_block; ++other) dot += of_thread[other * warp_size + lane()];
      partials[std::size_t(first + lane()) * gridDim.x + blockIdx.x] = dot;
    }
    __syncthreads();
  }
  if (!is_last_block(arrivals)) return;

  for (int c = warp(); c < count; c += warps_per_block) {
    T dot{};
#pragma unroll 8
    for (unsigned block = lane(); block < gridDim.x; block += warp_size)
      dot += partials[std::size_t(c) * gridDim.x + block];
    dot = add_over_warp(dot);
    if (lane() == 0) dots ? void(dots[c] = dot) : then(c, dot);
  }
}

template <class T, class Then>
struct WithDot {
  Then then;
  const T* dots;
  const int* count;
  __device__ void operator()(Local c) const {
    if (c < *count) then(c, dots[c]);
  }
};

// The dot products of a vector with all the columns of a basis, in one pass over each and one message.
template <class T, class Stored = T>
class Projection {
 public:
  Projection(Executor& exec, Local rows, int most_columns)
      : exec_(exec),
        most_columns_(most_columns),
        most_blocks_(std::clamp((rows + projection_tile - 1) / projection_tile, 1, Executor::most_blocks)),
        partials_(exec, std::size_t(most_blocks_) * most_columns, "partial sums"),
        message_(make_message<T>(exec, most_riders + most_columns)) {}

  // Calls then(c, dot) with the dot product of column c and the vector whose entries are w(i), in any order.
  template <class W, class Then>
  void run(const BasisView<Stored>& V, W w, Then then) const {
    launch(V, w, then, exec_.transport() ? dots() : nullptr);
    if (exec_.transport()) exec_.for_each(most_columns_, WithDot<T, Then>{then, dots(), V.count});
  }

  // An earlier sum may leave this rank's terms here. The next projection's message then reduces them too.
  template <class Terms>
  Terms* rider() const {
    static_assert(sizeof(Terms) <= most_riders * sizeof(T));
    return reinterpret_cast<Terms*>(message_.data());
  }

  // As run(), but first calls arrive(total) with the sum of rider() over all ranks.
  template <class Terms, class W, class Arrive, class Then>
  void run_with_rider(const BasisView<Stored>& V, W w, Arrive arrive, Then then) const {
    launch(V, w, then, dots());
    exec_.once(WithTotal<Arrive, Terms>{arrive, rider<Terms>()});
    exec_.for_each(most_columns_, WithDot<T, Then>{then, dots(), V.count});
  }

 private:
  T* dots() const { return message_.data() + most_riders; }

  // The host does not know the count, so the message has room for all columns.
  template <class W, class Then>
  void launch(const BasisView<Stored>& V, const W& w, const Then& then, T* to) const {
    constexpr auto kernel = projection_kernel<T, Stored, W, Then>;
    const int blocks = std::min(most_blocks_, exec_.resident_blocks<kernel>());
    exec_.launch(kernel, blocks, block_size, V, partials_.data(), exec_.arrivals(), to, w, then);
    if (exec_.transport()) exec_.transport()->sum(as_reals(message_.data(), message_.size()));
  }

  Executor& exec_;
  int most_columns_;
  int most_blocks_;
  Buffer<T> partials_;
  Buffer<T> message_;
};

}  // namespace krait::detail::cuda
