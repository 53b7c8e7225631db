// What Vector's operations run on. On the GPU that is Thrust and cuBLAS, on Krait's stream and pool.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include <type_traits>

#include "exec/cuda/libraries.hpp"
#include "executor.hpp"

namespace krait::detail::cuda {

struct ThrustAllocator {
  using value_type = char;
  Executor& exec;
  std::size_t taken = 0;

  char* allocate(std::ptrdiff_t bytes) {
    std::vector<Buffer<char>>& blocks = exec.library_scratch();
    if (taken == blocks.size()) blocks.emplace_back();
    if (blocks[taken].size() < std::size_t(bytes)) blocks[taken] = Buffer<char>(exec, bytes, "Thrust");
    return blocks[taken++].data();
  }

  void deallocate(char* /*block*/, std::size_t /*bytes*/) {}
};

// Host code cannot ask a device lambda for its type, as Thrust would.
template <class Terms, class F>
struct Returning {
  F f;
  __device__ Terms operator()(Local i) const { return f(i); }
};

template <class Terms>
struct AddTerms {
  __host__ __device__ Terms operator()(Terms left, const Terms& right) const {
    left += right;
    return left;
  }
};

template <class Terms, class F>
Terms reduce_vector(Executor& exec, Local n, F f) {
  const Current current = exec.make_current();
  exec.wait_if_watched();
  ThrustAllocator allocator{exec};
  const thrust::counting_iterator<Local> first(0);
  return thrust::transform_reduce(thrust::cuda::par(allocator).on(exec.stream()), first, first + n,
                                  Returning<Terms, F>{f}, Terms{}, AddTerms<Terms>{});
}

template <class T>
void axpy_vector(Executor& exec, Local n, T alpha, const T* x, T* y) {
  if (!Cublas::get().fault().empty())
    return exec.for_each(
        n, KRAIT_LAMBDA(Local i) { y[i] += alpha * x[i]; });
  const Current current = exec.make_current();
  constexpr cudaDataType type = data_type<T>;
  alignas(sizeof(T)) const T factor = alpha;
  check_library(Cublas::get().axpy(exec.cublas(), n, &factor, type, x, type, 1, y, type, 1, type), "cublasAxpyEx");
}

}  // namespace krait::detail::cuda
