#pragma once

#include "exec/cpu/vector_units.hpp"
#include "executor.hpp"
#include "kernels/local_spmv.hpp"
#include "kernels/multi_entry.hpp"

namespace krait::detail::KRAIT_BACKEND {

// y = A x; or with a list of rows, y[rows] += A x.
template <class T, int count>
void multiply_multi_vector(Executor& exec, const CsrView<T>& A, const MultiEntry<T, count>* x, MultiEntry<T, count>* y,
                           const Local* rows) {
  exec.for_chunks(A.rows, [=](int /*chunk*/, Local begin, Local end) {
    with_widest_vectors([=] {
      for (Local row = begin; row < end; ++row) {
        T sum[count] = {};
        for (Offset k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
#pragma omp simd
          for (int column = 0; column < count; ++column) sum[column] += A.values[k] * x[A.columns[k]][column];
        }
        T* result = y[rows ? rows[row] : row].terms;
        for (int column = 0; column < count; ++column)
          result[column] = rows ? result[column] + sum[column] : sum[column];
      }
    });
  });
}

// y = A x for a local block. The CPU always reads CSR here, because a row's sums then stay in registers.
template <class T, int count>
void multiply_multi_vector(Executor& exec, const CsrView<T>& A, const LocalSpmv<T>& /*copy*/,
                           const MultiEntry<T, count>* x, MultiEntry<T, count>* y) {
  multiply_multi_vector(exec, A, x, y, nullptr);
}

}  // namespace krait::detail::KRAIT_BACKEND
