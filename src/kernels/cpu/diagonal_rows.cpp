#include "kernels/cpu/diagonal_rows.hpp"

#include <algorithm>
#include <array>

#include "exec/cpu/vector_units.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// Adds a group of bands to `out`, and returns the band after it. The processor's own prefetcher loses track of so many
// streams, so each stream is prefetched by hand.
template <int group, class T>
const Band<T>* add(const DiagonalRows<T>& A, const Band<T>* band, std::int64_t first, std::int64_t count,
                   T* __restrict out) {
  constexpr int line = 64 / sizeof(T), ahead = 8 * line;
  std::array<const T*, group> entries, xs;
  for (int k = 0; k < group; ++k) entries[k] = band[k].entries_from(first), xs[k] = A.x + (first + band[k].step);
  const auto add_row = [&](std::int64_t at) {
    T sum = out[at];
    for (int k = 0; k < group; ++k)
      sum += unless_absent(band[k].is_mirror ? conj(entries[k][at]) : entries[k][at], xs[k][at]);
    out[at] = sum;
  };
  std::int64_t at = 0;
  for (; at + line <= count; at += line) {
    __builtin_prefetch(A.destination + first + at);
    for (int k = 0; k < group; ++k) __builtin_prefetch(entries[k] + at + ahead), __builtin_prefetch(xs[k] + at + ahead);
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int within = 0; within < line; ++within) add_row(at + within);
  }
#pragma GCC unroll 1
  for (; at < count; ++at) add_row(at);
  return band + group;
}

}  // namespace

template <class T>
void DiagonalRows<T>::fill(Local first, Local count, T* out) const {
  std::fill_n(out, count, T{});
  const auto begin_of = [&](const Band<T>& band) { return std::max<std::int64_t>(first, -band.step); };
  const auto end_of = [&](const Band<T>& band) { return std::min<std::int64_t>(first + count, rows - band.step); };
  const auto is_cut = [&](const Band<T>& band) { return end_of(band) - begin_of(band) < count; };
  with_widest_vectors([&] {
    // Bands that span the whole tile go several at a time.
    for (const Band<T>*band = bands.data(), *last = band + bands.size(); band < last;) {
      const auto whole = std::find_if(band, band + std::min<std::ptrdiff_t>(last - band, 7), is_cut) - band;
      const std::int64_t begin = begin_of(*band), end = end_of(*band);
      if (whole == 7) {
        band = add<7>(*this, band, first, count, out);
      } else if (whole >= 3) {
        band = add<3>(*this, band, first, count, out);
      } else {
        band = end > begin ? add<1>(*this, band, begin, end - begin, out + (begin - first)) : band + 1;
      }
    }
  });
}

#define KRAIT_INSTANTIATE(T) template struct DiagonalRows<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
