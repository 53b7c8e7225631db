#pragma once

#include "executor.hpp"

namespace krait::detail::cuda {

// The ranges that a warp's lanes hold, laid end to end. The warp then walks them with one item for each lane, however
// uneven they are. Every call is made by the whole warp.
class Concatenation {
 public:
  __device__ Concatenation(Offset begin, Local length) : end_(length) {
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Local before = __shfl_up_sync(whole_warp, end_, distance);
      if (lane() >= distance) end_ += before;
    }
    shift_ = begin - (end_ - length);
    size_ = __shfl_sync(whole_warp, end_, warp_size - 1);
  }

  __device__ Local size() const { return size_; }

  // The lane whose range holds an item; and the item's place in the array that the ranges are part of.
  __device__ int owner(Local item) const { return lane_past(end_, item); }
  __device__ Offset place(Local item, int owner) const { return item + __shfl_sync(whole_warp, shift_, owner); }

  // The first lane whose `end` is above `item`, or the last lane. The ends rise with the lanes.
  __device__ static int lane_past(Offset end, Offset item) {
    int found = 0;
#pragma unroll
    for (int step = warp_size / 2; step > 0; step /= 2) {
      if (__shfl_sync(whole_warp, end, found + step - 1) <= item) found += step;
    }
    return found;
  }

 private:
  Local end_, size_;
  Offset shift_;
};

__device__ inline unsigned lanes_below(int count) {
  return count >= warp_size ? whole_warp : (1U << max(count, 0)) - 1;
}

}  // namespace krait::detail::cuda
