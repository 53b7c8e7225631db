// The hash tables in which the GPU sums a few rows of a sparse product. They belong to a group of threads: one warp, or
// a whole block. Warps share the keys, but each has sums of its own, so no floating-point atomic is needed.
#pragma once

#include <limits>

#include "kernels/cuda/concatenation.hpp"

namespace krait::detail::cuda {

struct TableShape {
  int rows;       // A power of two, at most a warp's lanes.
  int slot_bits;  // Of one row's table.
  int warps;      // In the group.

  __host__ __device__ int slots() const { return 1 << slot_bits; }
  __host__ __device__ int cells() const { return rows << slot_bits; }
  __host__ __device__ int most_columns() const { return slots() / 4 * 3; }
  __host__ __device__ std::size_t bytes(std::size_t sum_bytes) const {
    return std::size_t(cells()) * (sizeof(Local) + warps * sum_bytes) + warp_size * sizeof(int);
  }
};

template <class T>
class RowTables {
 public:
  static constexpr Local vacant = std::numeric_limits<Local>::max();

  __device__ RowTables(std::byte* memory, TableShape shape)
      : shape_(shape),
        counts_(reinterpret_cast<int*>(memory)),
        keys_(counts_ + warp_size),
        sums_(reinterpret_cast<T*>(keys_ + shape.cells())) {}

  __device__ void clear(int thread, bool has_sums) {
    const int threads = shape_.warps * warp_size;
    if (thread < warp_size) counts_[thread] = 0;
    for (int cell = thread; cell < shape_.cells(); cell += threads) keys_[cell] = vacant;
    if (!has_sums) return;
    T* own = sums_of(thread / warp_size);
    for (int cell = lane(); cell < shape_.cells(); cell += warp_size) own[cell] = T{};
  }

  // The cell of a column, which is entered if it is new. While counting, a row that overflows takes no more.
  template <bool counts>
  __device__ int enter(int row, Local column) {
    for (int slot = unsigned(column) * 0x9e3779b1U >> (32 - shape_.slot_bits);;
         slot = (slot + 1) & (shape_.slots() - 1)) {
      const int cell = row << shape_.slot_bits | slot;
      Local key = *static_cast<volatile Local*>(keys_ + cell);
      if (key == column || (counts && has_overflowed(row))) return cell;
      if (key != vacant) continue;
      key = atomicCAS(keys_ + cell, vacant, column);
      if (counts && key == vacant) count_one(row);
      if (key == vacant || key == column) return cell;
    }
  }

  // By a whole warp; a lane with no term passes a negative cell. The terms for one cell are added in a binary tree.
  __device__ void add(int warp, int cell, T term) {
    const unsigned peers = __match_any_sync(whole_warp, cell);
    const bool is_first = (peers & lanes_below(lane())) == 0;
    unsigned later = cell < 0 ? 0 : peers & ~lanes_below(lane() + 1);  // The peers that still hold a partial sum.
    for (int rank = __popc(peers & lanes_below(lane())); __any_sync(whole_warp, later != 0); rank /= 2) {
      const T other =
          shuffled(term, [next = __ffs(later) - 1](int word) { return __shfl_sync(whole_warp, word, next); });
      if (later != 0) term += other;
      later &= ~__ballot_sync(whole_warp, rank % 2 == 1);
    }
    if (is_first && cell >= 0) sums_of(warp)[cell] += term;
    __syncwarp();
  }

  __device__ int count(int row) const { return *static_cast<volatile int*>(counts_ + row); }
  __device__ int count_one(int row) { return atomicAdd(counts_ + row, 1); }
  __device__ bool has_overflowed(int row) const { return count(row) > shape_.most_columns(); }
  __device__ void overflow(int row) { atomicMax(counts_ + row, shape_.slots()); }

  __device__ Local column(int cell) const { return keys_[cell]; }

  __device__ T sum(int cell) const {
    T total = sums_[cell];
    for (int warp = 1; warp < shape_.warps; ++warp) total += sums_of(warp)[cell];
    return total;
  }

  // How many of a row's columns are below this one. For short rows that is quicker than a sort.
  __device__ int rank(int row, Local column) const {
    const auto* keys = reinterpret_cast<const int4*>(keys_ + (row << shape_.slot_bits));
    int below = 0;
#pragma unroll 4
    for (int at = 0; at < shape_.slots() / 4; ++at) {
      const int4 four = keys[at];
      below += (four.x < column) + (four.y < column) + (four.z < column) + (four.w < column);
    }
    return below;
  }

 private:
  __device__ T* sums_of(int warp) const { return sums_ + std::size_t(warp) * shape_.cells(); }

  TableShape shape_;
  int* counts_;
  Local* keys_;
  T* sums_;
};

}  // namespace krait::detail::cuda
