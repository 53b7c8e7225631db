#pragma once

#include <algorithm>

#include "exec/buffer.hpp"
#include "exec/scalar.hpp"
#include "kernels/basis.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The source of the rows of V y.
template <class T>
struct CombinationRows {
  using Value = T;
  Local rows;
  BasisView<T> V;
  const T* y;

  void fill(Local first, Local count, T* __restrict out) const {
    std::fill_n(out, count, T{});
    int c = 0;
    for (; c + 4 <= *V.count; c += 4) add_columns<4>(c, first, count, out);
    for (; c < *V.count; ++c) add_columns<1>(c, first, count, out);
  }

  template <int group>
  void add_columns(int c, Local first, Local count, T* __restrict out) const {
    const T* column = V.column(c) + first;
    for (Local at = 0; at < count; ++at) {
      for (int k = 0; k < group; ++k) out[at] += y[c + k] * column[k * V.stride + at];
    }
  }
};

// The dot products of a vector with all the columns of a basis, in one pass over each and one message.
template <class T>
class Projection {
 public:
  Projection(Executor& exec, Local rows, int most_columns)
      : exec_(exec),
        most_columns_(most_columns),
        partials_(exec, std::size_t(Executor::chunks(rows)) * most_columns, "partial sums") {}

  // Calls then(c, dot) with the dot product of column c and the vector whose entries are w(i), in any order.
  template <class W, class Then>
  void run(const BasisView<T>& V, W w, Then then) const {
    T* partials = partials_.data();
    const std::size_t stride = most_columns_;
    exec_.for_chunks(V.rows, [=](int chunk, Local begin, Local end) {
      T* dots = partials + chunk * stride;
      std::fill_n(dots, *V.count, T{});
      std::array<T, long_tile> tile;
      for (Local first = begin; first < end; first += long_tile) {
        const Local count = std::min(long_tile, end - first);
        for (Local at = 0; at < count; ++at) tile[at] = w(first + at);
        for (int c = 0; c < *V.count; ++c) {
          const T* column = V.column(c) + first;
          dots[c] += add_range<T>(0, count, [&](Local at) { return conj(column[at]) * tile[at]; });
        }
      }
    });
    exec_.once([=, comm = &exec_.comm()] {
      for (int chunk = 1; chunk < Executor::chunks(V.rows); ++chunk) {
        for (int c = 0; c < *V.count; ++c) partials[c] += partials[chunk * stride + c];
      }
      comm->sum(as_reals(partials, *V.count));
      for (int c = 0; c < *V.count; ++c) then(c, partials[c]);
    });
  }

 private:
  // Long enough for the prefetcher to follow each column.
  static constexpr Local long_tile = 2048;

  Executor& exec_;
  int most_columns_;
  Buffer<T> partials_;
};

}  // namespace krait::detail::KRAIT_BACKEND
