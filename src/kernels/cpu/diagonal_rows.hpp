#pragma once

#include <algorithm>
#include <array>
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

  void fill(Local first, Local count, T* out) const {
    std::fill_n(out, count, T{});
    const auto begin_of = [&](const Band<T>& band) { return std::max<std::int64_t>(first, -band.step); };
    const auto end_of = [&](const Band<T>& band) { return std::min<std::int64_t>(first + count, rows - band.step); };
    for (const Band<T>*band = bands.data(), *last = band + bands.size(); band < last;) {
      // Bands that span the whole tile go several at a time: the prefetcher is fastest on streams that run side by
      // side.
      const auto is_cut = [&](const Band<T>& other) { return end_of(other) - begin_of(other) < count; };
      const auto whole = std::find_if(band, band + std::min<std::ptrdiff_t>(last - band, 7), is_cut) - band;
      const std::int64_t begin = begin_of(*band);
      if (whole == 7) {
        band = add<7>(band, first, count, out);
      } else if (whole >= 3) {
        band = add<3>(band, first, count, out);
      } else {
        band = end_of(*band) > begin ? add<1>(band, begin, end_of(*band) - begin, out + (begin - first)) : band + 1;
      }
    }
  }

  // Returns the band after the group.
  template <int group>
  const Band<T>* add(const Band<T>* band, std::int64_t first, std::int64_t count, T* __restrict out) const {
    std::array<const T*, group> entries;
    std::array<const T*, group> xs;
    for (int k = 0; k < group; ++k) {
      entries[k] = band[k].entries_from(first);
      xs[k] = x + (first + band[k].step);
    }
#pragma GCC ivdep
    for (std::int64_t at = 0; at < count; ++at) {
      T sum = out[at];
      for (int k = 0; k < group; ++k)
        sum += unless_absent(band[k].is_mirror ? conj(entries[k][at]) : entries[k][at], xs[k][at]);
      out[at] = sum;
    }
    return band + group;
  }
};

}  // namespace krait::detail::KRAIT_BACKEND
