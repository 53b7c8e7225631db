// What every kernel of Krait's shares: its entry, and sums over a warp, a block and the grid in a fixed order.
#pragma once

#include <cuda_runtime.h>

#include <cstring>

#include "exec/portable.hpp"

namespace krait::detail::cuda {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;
constexpr int block_size = 256;
constexpr int warps_per_block = block_size / warp_size;

__device__ inline int lane() { return threadIdx.x % warp_size; }
__device__ inline int warp() { return threadIdx.x / warp_size; }

// Every kernel starts here, before it touches memory. It waits for the kernel before it, with which its launch may
// have overlapped, and lets the next one be launched.
__device__ inline bool pass_gate(const int* closed) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  return closed == nullptr || *closed == 0;
}

// Another lane's value, of any type, by a shuffle of each of its words.
template <class Value, class Shuffle>
__device__ Value shuffled(const Value& value, Shuffle shuffle) {
  int words[(sizeof(Value) + sizeof(int) - 1) / sizeof(int)] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int& word : words) word = shuffle(word);
  Value other;
  memcpy(&other, words, sizeof other);
  return other;
}

// Every lane gets the total.
template <class Terms>
__device__ Terms add_over_warp(Terms terms) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    terms += shuffled(terms, [=](int word) { return __shfl_xor_sync(whole_warp, word, distance); });
  }
  return terms;
}

// Thread 0 gets the total. A barrier must stand between two calls.
template <class Terms>
__device__ Terms add_over_block(Terms terms) {
  __shared__ __align__(16) char storage[warps_per_block * sizeof(Terms)];
  auto* of_warp = reinterpret_cast<Terms*>(storage);
  terms = add_over_warp(terms);
  if (lane() == 0) of_warp[warp()] = terms;
  __syncthreads();
  if (threadIdx.x == 0) {
#pragma unroll
    for (int other = 1; other < warps_per_block; ++other) terms += of_warp[other];
  }
  return terms;
}

// True in the block that gets here last, which then sees what thread 0 of every block wrote before, or saw through
// a barrier. `arrivals` is 0 before and after the kernel.
__device__ inline bool is_last_block(unsigned* arrivals) {
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
    if (last) __threadfence();
  }
  return __syncthreads_or(last) != 0;
}

}  // namespace krait::detail::cuda
