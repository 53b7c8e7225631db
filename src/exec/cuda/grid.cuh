// What all of Krait's kernels share: the test of the gate, and sums over a warp, a block and the grid in a fixed order.
#pragma once

#include <cuda_runtime.h>

#include <cstring>

#include "exec/portable.hpp"

namespace krait::detail::cuda {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;
constexpr int block_size = 256;
constexpr int warps_per_block = block_size / warp_size;
constexpr int sum_block_size = 512;  // Blocks take turns at one atomic counter, so fewer are quicker.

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

// Each of the first `count` lanes gets their total.
template <int count = warp_size, class Terms>
__device__ Terms add_over_warp(Terms terms) {
#pragma unroll
  for (int distance = count / 2; distance > 0; distance /= 2) {
    terms += shuffled(terms, [=](int word) { return __shfl_xor_sync(whole_warp, word, distance); });
  }
  return terms;
}

// Thread 0 of a sum's block gets the total. A barrier must stand between two calls.
template <class Terms>
__device__ Terms add_over_block(Terms terms) {
  constexpr int warps = sum_block_size / warp_size;
  __shared__ __align__(16) char storage[warps * sizeof(Terms)];
  auto* of_warp = reinterpret_cast<Terms*>(storage);
  terms = add_over_warp(terms);
  if (lane() == 0) of_warp[warp()] = terms;
  __syncthreads();
  return warp() == 0 ? add_over_warp<warps>(lane() < warps ? of_warp[lane()] : Terms{}) : terms;
}

// True in the block that gets here last, which then sees what thread 0 of every block wrote before, or saw through
// a barrier. `arrivals` is 0 before and after the kernel.
__device__ inline bool is_last_block(unsigned* arrivals) {
  bool last = false;
  if (threadIdx.x == 0) {
    unsigned before = 0;  // With acquire and release, which cost 0.4 us less than two full fences.
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(arrivals), "r"(gridDim.x - 1)
                 : "memory");
    last = before == gridDim.x - 1;
  }
  return __syncthreads_or(last) != 0;
}

}  // namespace krait::detail::cuda
