#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "exec/buffer.hpp"
#include "exec/cuda/gpu.hpp"
#include "exec/cuda/grid.cuh"
#include "exec/terms.hpp"
#include "exec/transport.hpp"

namespace krait::detail::cuda {

// CUDA loads the code of a unit of compilation, a module, when it first meets one of its kernels. Each unit lists one.
struct Module {
  explicit Module(void (*kernel)()) { all().push_back(reinterpret_cast<const void*>(kernel)); }
  static std::vector<const void*>& all();
};

static __global__ void kernel_of_this_module() {}
static const Module this_module(kernel_of_this_module);

template <class F>
__global__ void __launch_bounds__(block_size) for_each_kernel(const int* gate, Local n, const __grid_constant__ F f) {
  if (!pass_gate(gate)) return;
  const Local i = blockIdx.x * block_size + threadIdx.x;
  if (i < n) f(i);
}

template <class F>
__global__ void once_kernel(const int* gate, const __grid_constant__ F f) {
  if (pass_gate(gate)) f();
}

template <class Terms, class F, class Then>
__global__ void __launch_bounds__(sum_block_size)
    sum_kernel(const int* gate, Local n, Terms* partials, unsigned* arrivals, const PartialSum<Terms> partial,
               const __grid_constant__ F f, const Then then) {
  if (!pass_gate(gate)) return;
  Terms terms{};
  for (unsigned i = blockIdx.x * sum_block_size + threadIdx.x; i < unsigned(n); i += gridDim.x * sum_block_size) {
    terms += f(Local(i));
  }
  terms = add_over_block(terms);
  if (threadIdx.x == 0) partials[blockIdx.x] = terms;
  if (!is_last_block(arrivals)) return;

  terms = Terms{};
#pragma unroll 4
  for (unsigned block = threadIdx.x; block < gridDim.x; block += sum_block_size) terms += partials[block];
  terms = add_over_block(terms);
  if (threadIdx.x != 0) return;
  if (partial.from) terms += *partial.from;
  if (partial.to) {
    *partial.to = terms;
  } else {
    then(terms);
  }
}

struct Nothing {
  template <class Terms>
  __device__ void operator()(const Terms& /*total*/) const {}
};

template <class Then, class Terms>
struct WithTotal {
  Then then;
  const Terms* total;
  __device__ void operator()() const { then(*total); }
};

// The verbs of the GPU; see docs/architecture.md. Items i to i + 31 of a loop, for i a multiple of 32, share a warp.
class Executor final : public Gpu {
 public:
  Executor(const Communicator& comm, const Placement& placement, const GpuResources& resources)
      : Gpu(comm, placement, resources),
        partials_(*this, most_blocks * largest_terms_bytes, "partial sums"),
        arrivals_(*this, 1, "partial sums"),
        totals_(*this, slots * largest_terms_bytes, "partial sums"),
        pinned_totals_(*this, slots * largest_terms_bytes, "partial sums", Memory::staging) {
    arrivals_.zero();
    totals_.zero();
    pinned_totals_.zero();
  }

  template <class F>
  void for_each(Local n, F f) {
    if (n > 0) launch(for_each_kernel<F>, blocks_for(n), block_size, n, f);
  }

  template <class F>
  void once(F f) {
    launch(once_kernel<F>, 1, 1, f);
  }

  template <class Terms, class F, class Then>
  void sum(Local n, F f, Then then, PartialSum<Terms> partial = {}) {
    if (partial.to || !transport()) return launch_sum<Terms>(n, f, then, partial);
    Terms* total = slot<Terms>(transport()->memory_for_sums(), usual);
    launch_sum<Terms>(n, f, then, {partial.from, total});
    transport()->sum(as_reals(total));
    once(WithTotal<Then, Terms>{then, total});
  }

  template <class Terms, class F, class Then>
  void sum_while(Local n, F f, Then then, Terms* total, const std::function<void()>& meanwhile) {
    launch_sum<Terms>(n, f, then, {nullptr, transport() ? total : nullptr});
    if (!transport()) return meanwhile();
    transport()->sum_while(comm(), as_reals(total), meanwhile);
    once(WithTotal<Then, Terms>{then, total});
  }

  template <class Terms>
  Terms* carry() const {
    return slot<Terms>(Memory::backend, carried);
  }

  template <class Terms, class F>
  Terms reduce(Local n, F f) {
    Terms* total = slot<Terms>(Memory::staging, usual);
    launch_sum<Terms>(n, f, Nothing(), {nullptr, total});
    wait();
    return *total;
  }

  // For kernels that are written by hand. Each takes the gate first, and starts with pass_gate().
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(const int*, Parameters...), int blocks, int threads, const Arguments&... arguments) {
    launch_with_shared(kernel, blocks, threads, 0, arguments...);
  }

  template <class... Parameters>
  void launch_with_shared(void (*kernel)(const int*, Parameters...), int blocks, int threads, std::size_t shared_bytes,
                          const std::type_identity_t<Parameters>&... arguments) {
    const int* const closed = gate();
    const void* addresses[] = {&closed, &arguments...};
    launch_kernel(reinterpret_cast<const void*>(kernel), blocks, threads, shared_bytes, addresses);
  }

  // As many blocks as the GPU runs at one time.
  template <auto kernel, int threads = block_size>
  int resident_blocks() const {
    static const int on_each = blocks_on_a_multiprocessor(reinterpret_cast<const void*>(kernel), threads);
    return std::min(on_each * multiprocessors(), most_blocks);
  }

  static int blocks_for(Local n, int threads = block_size) { return std::max(1, (n + threads - 1) / threads); }
  unsigned* arrivals() const { return arrivals_.data(); }

  // Blocks that a library's calls use in turn, kept so that no later call allocates.
  std::vector<Buffer<char>>& library_scratch() { return library_scratch_; }

  static constexpr int most_blocks = 2048;

 private:
  enum Slot { usual, carried, slots };

  template <class Terms>
  Terms* slot(Memory where, Slot which) const {
    return reinterpret_cast<Terms*>((where == Memory::staging ? pinned_totals_ : totals_).data() +
                                    which * largest_terms_bytes);
  }

  template <class Terms, class F, class Then>
  void launch_sum(Local n, const F& f, const Then& then, PartialSum<Terms> partial) {
    static_assert(sizeof(Terms) <= largest_terms_bytes);
    constexpr auto kernel = sum_kernel<Terms, F, Then>;
    launch(kernel, std::min(blocks_for(n, sum_block_size), resident_blocks<kernel, sum_block_size>()), sum_block_size,
           n, reinterpret_cast<Terms*>(partials_.data()), arrivals(), partial, f, then);
  }

  Buffer<std::byte> partials_;
  Buffer<unsigned> arrivals_;
  Buffer<std::byte> totals_, pinned_totals_;
  std::vector<Buffer<char>> library_scratch_;
};

inline Executor& executor(Device& device) { return static_cast<Executor&>(device); }

// For set-up kernels whose items write to one place. There are no floating-point atomics, so results are reproducible.
__device__ inline int atomic_increment(int& counter) { return atomicAdd(&counter, 1); }

__device__ inline void raise_flag(bool& flag) {
  if (!flag) flag = true;
}

}  // namespace krait::detail::cuda
