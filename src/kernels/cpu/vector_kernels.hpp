// What Vector's operations run on. On the CPU that is the executor's own loops.
#pragma once

#include "executor.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class Terms, class F>
Terms reduce_vector(Executor& exec, Local n, F f) {
  return exec.reduce<Terms>(n, f);
}

template <class T>
void axpy_vector(Executor& exec, Local n, T alpha, const T* x, T* y) {
  exec.for_each(n, [=](Local i) { y[i] += alpha * x[i]; });
}

}  // namespace krait::detail::KRAIT_BACKEND
