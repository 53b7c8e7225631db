#pragma once

#include <span>
#include <vector>

#include "exec/scalar.hpp"
#include "kernels/diagonals.hpp"

namespace krait::detail::KRAIT_BACKEND {

// One diagonal of the whole matrix: a stored one, or the mirror image of one.
template <class T>
struct Band {
  const T* values;
  std::int64_t step;
  bool is_mirror;

  const T* entries_from(std::int64_t row) const { return values + (is_mirror ? row + step : row); }
};

template <class T>
std::vector<Band<T>> bands_of(const DiagonalsView<T>& A) {
  std::vector<Band<T>> bands;
  for (int d = 0; d < A.count; ++d) {
    bands.push_back({A.values + d * A.stride, A.steps[d], false});
    if (A.mirrored && A.steps[d] > 0) bands.push_back({A.values + d * A.stride, -A.steps[d], true});
  }
  return bands;
}

// The source of the rows of A x, for a matrix stored by diagonals.
template <class T>
struct DiagonalRows {
  using Value = T;
  Local rows;
  std::span<const Band<T>> bands;
  const T* x;
  const T* destination;  // Where the values are likely to go, which is fetched meanwhile.

  void fill(Local first, Local count, T* out) const;
};

}  // namespace krait::detail::KRAIT_BACKEND
