// The two passes of classical Gram-Schmidt over a Krylov basis V: the dot products V^H w, and the combination V y.
#pragma once

#include <algorithm>

#include "exec/buffer.hpp"
#include "exec/scalar.hpp"
#include "kernels/basis.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The source of the rows of V y.
template <class T, class Stored = T>
struct CombinationRows {
  using Value = T;
  Local rows;
  BasisView<Stored> V;
  const T* y;

  void fill(Local first, Local count, T* __restrict out) const {
    std::fill_n(out, count, T{});
    int c = 0;
    for (; c + 4 <= *V.count; c += 4) add_columns<4>(c, first, count, out);
    for (; c < *V.count; ++c) add_columns<1>(c, first, count, out);
  }

  template <int group>
  void add_columns(int c, Local first, Local count, T* __restrict out) const {
    const Stored* column = V.column(c) + first;
    for (Local at = 0; at < count; ++at) {
      for (int k = 0; k < group; ++k) out[at] += y[c + k] * converted<T>(column[k * V.stride + at]);
    }
  }
};

// The dot products of a vector with all the columns of a basis, in one pass over each and one message.
template <class T, class Stored = T>
class Projection {
 public:
  Projection(Executor& exec, Local rows, int most_columns)
      : exec_(exec),
        most_columns_(most_columns),
        partials_(exec, std::size_t(Executor::chunks(rows)) * most_columns, "partial sums"),
        message_(make_message<T>(exec, most_riders + most_columns)) {}

  // Calls then(c, dot) with the dot product of column c and the vector whose entries are w(i), in any order.
  template <class W, class Then>
  void run(const BasisView<Stored>& V, W w, Then then) const {
    project(V, w, [=, dots = dots()] { hand_out(V, dots, then); });
  }

  // An earlier sum may leave this rank's terms here. The next projection's message then reduces them too.
  template <class Terms>
  Terms* rider() const {
    static_assert(sizeof(Terms) <= most_riders * sizeof(T));
    return reinterpret_cast<Terms*>(message_.data());
  }

  // As run(), but first calls arrive(total) with the sum of rider() over all ranks.
  template <class Terms, class W, class Arrive, class Then>
  void run_with_rider(const BasisView<Stored>& V, W w, Arrive arrive, Then then) const {
    project(V, w, [arrive, total = rider<Terms>()] { arrive(*total); });
    exec_.once([=, dots = dots()] { hand_out(V, dots, then); });
  }

 private:
  T* dots() const { return message_.data() + most_riders; }

  template <class Then>
  static void hand_out(const BasisView<Stored>& V, const T* dots, const Then& then) {
    for (int c = 0; c < *V.count; ++c) then(c, dots[c]);
  }

  template <class W, class Finish>
  void project(const BasisView<Stored>& V, W w, Finish finish) const {
    T *partials = partials_.data(), *totals = dots();
    const std::size_t stride = most_columns_;
    exec_.for_chunks(V.rows, [=](int chunk, Local begin, Local end) {
      T* dots = partials + chunk * stride;
      std::fill_n(dots, *V.count, T{});
      std::array<T, long_tile> tile;
      for (Local first = begin, count = 0; first < end; first += count) {
        count = std::min(long_tile, end - first);
        for (Local at = 0; at < count; ++at) tile[at] = w(first + at);
        for (int c = 0; c < *V.count; ++c) {
          const Stored* column = V.column(c) + first;
          dots[c] += add_range<T>(0, count, [&](Local at) { return conj(converted<T>(column[at])) * tile[at]; });
        }
      }
    });
    Transport* transport = exec_.transport();
    exec_.once([=] {
      std::fill(std::copy_n(partials, *V.count, totals), totals + stride, T{});
      for (int chunk = 1; chunk < Executor::chunks(V.rows); ++chunk) {
        for (int c = 0; c < *V.count; ++c) totals[c] += partials[chunk * stride + c];
      }
      if (!transport) finish();
    });
    if (!transport) return;
    transport->sum(as_reals(message_.data(), message_.size()));
    exec_.once(finish);
  }

  // Long enough for the prefetcher to follow each column.
  static constexpr Local long_tile = 2048;

  Executor& exec_;
  int most_columns_;
  Buffer<T> partials_, message_;
};

}  // namespace krait::detail::KRAIT_BACKEND
