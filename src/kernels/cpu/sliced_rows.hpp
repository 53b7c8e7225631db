// Sliced ELLPACK with sorted rows (Kreutzer, Hager, Wellein, Fehske and Bishop, 2014), without padding. Within a
// window, rows are sorted by length and taken eight at a time, so that eight sums advance together and few loops end at
// a mispredicted branch. Each row's terms are added in the same order as in CSR.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/structure.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
struct SlicedRows {
  using Value = T;
  Local rows;
  const Offset* offsets;
  const std::uint16_t* order;       // Each window's rows, shortest first.
  const std::int16_t* short_steps;  // Columns, as distances from the window's first row. One of the two is null.
  const Local* long_steps;
  const T* values;
  const T* x;

  void fill(Local first, Local count, T* out) const;
};

template <class T>
class Sliced {
 public:
  static constexpr Format format = Format::sliced;

  // There is no survey if a format without a copy was asked for.
  static bool can_hold(const BlockView& /*A*/, const Structure& structure) { return structure.slice_entries > 0; }

  // With wider values memory sets the pace, and the gain is not worth a copy.
  static bool pays(const BlockView& /*A*/, const Structure& /*structure*/) { return sizeof(T) == sizeof(float); }

  Sliced(Executor& exec, const CsrView<T>& A, const Structure& structure);
  bool refresh(Executor& exec, const CsrView<T>& A);

  template <class Use>
  void with_rows(const CsrView<T>& A, const T* x, T* /*scratch*/, const Use& use) const {
    use(SlicedRows<T>{A.rows, A.offsets, order_.data(), short_steps_.data(), long_steps_.data(), values_.data(), x});
  }

  std::string name() const { return short_steps_.size() > 0 ? "slices, 16-bit columns" : "slices, 32-bit columns"; }
  std::size_t bytes(const CsrView<T>& A) const {
    return values_.bytes() + short_steps_.bytes() + long_steps_.bytes() + order_.bytes() + A.rows * sizeof(Offset);
  }

 private:
  Buffer<std::uint16_t> order_;
  Buffer<std::int16_t> short_steps_;
  Buffer<Local> long_steps_;
  Buffer<T> values_;
};

// Whether a multigrid level, which is multiplied by some fifty times, repays the copy.
template <class T>
bool level_repays_slicing(const BlockView& A) {
  return Sliced<T>::pays(A, {});
}

}  // namespace krait::detail::KRAIT_BACKEND
