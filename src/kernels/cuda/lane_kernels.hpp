#pragma once

#include "kernels/abreast.hpp"
#include "team_kernels.hpp"

namespace krait::detail::cuda {

// Each thread of a team loads 16 bytes of the lanes, so that neighbours read neighbouring memory. A row's entries go
// round the groups of threads that this forms.
template <class T, int count>
struct LaneProduct {
  using Piece = Abreast<T, 16 / sizeof(T)>;
  static constexpr int pieces = sizeof(Abreast<T, count>) / sizeof(Piece);

  CsrView<T> A;
  const Piece* x;
  Piece* y;
  const Local* rows;
  int shift;

  __device__ void operator()(Local item) const {
    const Local row = item >> shift;
    const int size = 1 << shift, member = item & (size - 1), piece = member % pieces;
    const Offset end = row < A.rows ? A.offsets[row + 1] : 0;
    Piece sum{};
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

// y = A x; or with a list of rows, y[rows] += A x.
template <class T, int count>
void multiply_lanes(Executor& exec, const CsrView<T>& A, const Abreast<T, count>* x, Abreast<T, count>* y,
                    const Local* rows) {
  using Product = LaneProduct<T, count>;
  using Piece = typename Product::Piece;
  static const int tune = getenv("TUNE") ? atoi(getenv("TUNE")) : 0;
  int shift = std::clamp(team_shift(A) + tune, 0, 5);
  while (1 << shift < Product::pieces) ++shift;
  exec.for_each(in_whole_warps(A.rows << shift),
                Product{A, reinterpret_cast<const Piece*>(x), reinterpret_cast<Piece*>(y), rows, shift});
}

}  // namespace krait::detail::cuda
