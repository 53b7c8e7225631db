#pragma once

#include "exec/scalar.hpp"
#include "kernels/diagonals.hpp"
#include "row_kernels.hpp"

namespace krait::detail::cuda {

// The source of the rows of A x, for a matrix stored by diagonals. A thread issues eight loads of each kind before it
// uses the first, which is what keeps the memory busy.
template <class T, bool mirrored>
struct DiagonalRows {
  Local rows;
  const T* x;
  DiagonalsView<T> A;

  __device__ T operator()(Local row) const {
    constexpr int batch = mirrored ? 4 : 8;
    if (row >= rows) return T{};
    T sum{};
    for (int first = 0; first < A.count; first += batch) {
      T entries[batch] = {}, xs[batch] = {}, mirror_entries[batch] = {}, mirror_xs[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const int d = first + k;
        const Local step = A.steps[d];
        const T* entry = A.values + d * A.stride + row;
        if (d < A.count && unsigned(row) + unsigned(step) < unsigned(rows)) {
          entries[k] = mirrored ? *entry : load_once(entry);
          xs[k] = x[row + step];
        }
        // Steps past the count are 0.
        if (mirrored && step > 0 && step <= row) {
          mirror_entries[k] = *(entry - step);
          mirror_xs[k] = x[row - step];
        }
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        sum += unless_absent(entries[k], xs[k]);
        if (mirrored) sum += unless_absent(conj(mirror_entries[k]), mirror_xs[k]);
      }
    }
    return sum;
  }
};

template <class T>
struct DiagonalFormat : Diagonals<T> {
  using Diagonals<T>::Diagonals;

  template <class Use>
  void with_rows(const CsrView<T>& A, const T* x, T* /*scratch*/, const Use& use) const {
    if (this->view().mirrored) return use(DiagonalRows<T, true>{A.rows, x, this->view()});
    use(DiagonalRows<T, false>{A.rows, x, this->view()});
  }
};

}  // namespace krait::detail::cuda
