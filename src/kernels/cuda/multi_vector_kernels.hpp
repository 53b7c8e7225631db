// The product of a sparse matrix with several interleaved vectors (SpMM).
#pragma once

#include "kernels/local_spmv.hpp"
#include "kernels/multi_entry.hpp"

namespace krait::detail::cuda {

// Each thread takes 16 bytes of a multi-vector's row, so that a warp's loads coalesce.
template <class T>
using Piece = MultiEntry<T, 16 / sizeof(T)>;

// A team is split into groups of `pieces` threads, which take the row's entries in turn.
template <class T, int pieces>
struct CsrMultiRows {
  CsrView<T> A;
  const Piece<T>* x;
  Piece<T>* y;
  const Local* rows;
  int shift;

  __device__ void operator()(Local item) const {
    const Local row = item >> shift;
    const int size = 1 << shift, member = item & (size - 1), piece = member % pieces;
    const Offset end = row < A.rows ? A.offsets[row + 1] : 0;
    Piece<T> sum{};
#pragma unroll 4
    for (Offset k = A.offsets[min(row, A.rows)] + member / pieces; k < end; k += size / pieces) {
      sum += A.values[k] * x[A.columns[k] * pieces + piece];
    }
    for (int distance = size / 2; distance >= pieces; distance /= 2) {
      sum += shuffled(sum, [=](int word) { return __shfl_xor_sync(whole_warp, word, distance); });
    }
    if (member >= pieces || row >= A.rows) return;
    rows ? y[rows[row] * pieces + piece] += sum : void(y[row * pieces + piece] = sum);
  }
};

// A batch of loads is issued before the first is used. No x is read for a zero, or for padding outside the matrix.
template <class T, int pieces>
struct DiagonalMultiRows {
  static constexpr int batch = 4;
  static_assert(most_diagonals % batch == 0);

  DiagonalsView<T> A;
  const Piece<T>* x;
  Piece<T>* y;

  __device__ void operator()(Local item) const {
    const Local row = unsigned(item) / pieces;
    const Piece<T>* own = x + item;
    Piece<T> sum{};
    for (int first = 0; first < A.count; first += batch) {
      T entries[batch] = {}, mirror_entries[batch] = {};
      Piece<T> xs[batch] = {}, mirror_xs[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const Local step = A.steps[first + k];
        const T* entry = A.values + (first + k) * A.stride + row;
        if (first + k < A.count) entries[k] = *entry;
        if (A.mirrored && step > 0 && step <= row) mirror_entries[k] = conj(*(entry - step));
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const Local step = A.steps[first + k];
        if (entries[k] != T{}) xs[k] = own[step * pieces];
        if (mirror_entries[k] != T{}) mirror_xs[k] = own[-step * pieces];
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        sum += entries[k] * xs[k];
        sum += mirror_entries[k] * mirror_xs[k];
      }
    }
    y[item] = sum;
  }
};

// y = A x; or with a list of rows, y[rows] += A x.
template <class T, int count>
void multiply_multi_vector(Executor& exec, const CsrView<T>& A, const MultiEntry<T, count>* x, MultiEntry<T, count>* y,
                           const Local* rows) {
  constexpr int pieces = sizeof *x / sizeof(Piece<T>);
  int shift = team_shift(A);
  while (1 << shift < pieces) ++shift;
  exec.for_each(in_whole_warps(A.rows << shift), CsrMultiRows<T, pieces>{A, reinterpret_cast<const Piece<T>*>(x),
                                                                         reinterpret_cast<Piece<T>*>(y), rows, shift});
}

// y = A x for a local block, from its diagonals if it is stored so.
template <class T, int count>
void multiply_multi_vector(Executor& exec, const CsrView<T>& A, const LocalSpmv<T>& copy, const MultiEntry<T, count>* x,
                           MultiEntry<T, count>* y) {
  constexpr int pieces = sizeof *x / sizeof(Piece<T>);
  if (!copy.diagonals()) return multiply_multi_vector(exec, A, x, y, nullptr);
  exec.for_each(A.rows * pieces,
                DiagonalMultiRows<T, pieces>{copy.diagonals()->view(), reinterpret_cast<const Piece<T>*>(x),
                                             reinterpret_cast<Piece<T>*>(y)});
}

}  // namespace krait::detail::cuda
