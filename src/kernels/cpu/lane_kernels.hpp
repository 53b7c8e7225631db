#pragma once

#include "exec/cpu/vector_units.hpp"
#include "executor.hpp"
#include "kernels/abreast.hpp"
#include "product_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

// y = A x; or with a list of rows, y[rows] += A x.
template <class T, int count>
void multiply_lanes(Executor& exec, const CsrView<T>& A, const Abreast<T, count>* x, Abreast<T, count>* y,
                    const Local* rows) {
  exec.for_chunks(A.rows, [=](int /*chunk*/, Local begin, Local end) {
    with_widest_vectors([=] {
      for (Local row = begin; row < end; ++row) {
        T sum[count] = {};
        for (Offset k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
#pragma omp simd
          for (int lane = 0; lane < count; ++lane) sum[lane] += A.values[k] * x[A.columns[k]][lane];
        }
        T* result = y[rows ? rows[row] : row].terms;
        for (int lane = 0; lane < count; ++lane) result[lane] = rows ? result[lane] + sum[lane] : sum[lane];
      }
    });
  });
}

// y = A x, for a local block and its private copy. In CSR, a row's sums stay in registers.
template <class T, int count>
void multiply_lanes(Executor& exec, const CsrView<T>& A, const LocalProduct<T>& /*copy*/, const Abreast<T, count>* x,
                    Abreast<T, count>* y) {
  multiply_lanes(exec, A, x, y, nullptr);
}

}  // namespace krait::detail::KRAIT_BACKEND
