#include "kernels/cpu/sliced_rows.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "exec/scalar.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* for_slices = "a matrix's slices";
constexpr Local window_rows = 512;
constexpr int lanes = 8;

// The rows from `first` on. A slice holds its rows' entries in turn as far as the shortest reaches, and then the rest
// of each row. A last slice of fewer rows holds only such rests.
struct Window {
  const Offset* offsets;
  const std::uint16_t* order;
  Local rows;

  Window(const Offset* all_offsets, const std::uint16_t* all_order, Local all_rows, Local first)
      : offsets(all_offsets + first), order(all_order + first), rows(std::min(window_rows, all_rows - first)) {}

  Local length(Local at) const { return offsets[order[at] + 1] - offsets[order[at]]; }
  Local shared_length(Local slice) const { return slice + lanes <= rows ? length(slice) : 0; }
};

// A counting sort, in which very long rows count as equal and are then sorted among themselves.
void sort_by_length(const Offset* offsets, Local rows, std::uint16_t* order) {
  constexpr Local longest = 255;
  const auto length = [&](Local row) { return offsets[row + 1] - offsets[row]; };
  std::array<Local, longest + 2> starts{};
  for (Local row = 0; row < rows; ++row) ++starts[std::min(length(row), longest) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Local row = 0; row < rows; ++row) order[starts[std::min(length(row), longest)]++] = std::uint16_t(row);
  std::ranges::sort(order + starts[longest - 1], order + rows, {}, length);
}

template <class Step, class T>
void interleave(const CsrView<T>& A, Window window, Local first, Step* steps, T* values) {
  Offset to = window.offsets[0];
  for (Local slice = 0; slice < window.rows; slice += lanes) {
    const Local shared = window.shared_length(slice);
    Offset rest = to + lanes * shared;
    for (Local at = slice; at < std::min(slice + lanes, window.rows); ++at) {
      const Offset from = window.offsets[window.order[at]];
      const auto put = [&](Offset place, Local k) {
        steps[place] = Step(A.columns[from + k] - first), values[place] = A.values[from + k];
      };
      for (Local k = 0; k < shared; ++k) put(to + k * lanes + (at - slice), k);
      for (Local k = shared, length = window.length(at); k < length; ++k) put(rest++, k);
    }
    to = rest;
  }
}

// Inlined, it would add the window's start to x for each entry.
template <class Step, class T>
[[gnu::noinline]] void multiply(Window window, const Step* steps, const T* values, const T* x, T* out) {
  constexpr int ahead = 512;
  steps += window.offsets[0], values += window.offsets[0];
  for (Local slice = 0; slice < window.rows; slice += lanes) {
    const Local shared = window.shared_length(slice), end = std::min(slice + lanes, window.rows);
    T sums[lanes] = {};
    for (Local k = 0; k < shared; ++k, steps += lanes, values += lanes) {
      __builtin_prefetch(values + ahead), __builtin_prefetch(steps + ahead);
      for (int lane = 0; lane < lanes; ++lane) sums[lane] += values[lane] * x[steps[lane]];
    }
    if (end == slice + lanes && window.length(end - 1) == shared) {
      for (int lane = 0; lane < lanes; ++lane) out[window.order[slice + lane]] = sums[lane];
      continue;
    }
    for (int lane = 0; lane < lanes; ++lane) {
      if (slice + lane == end) break;
      T sum = sums[lane];
      for (Local k = window.length(slice + lane); k > shared; --k) sum += *values++ * x[*steps++];
      out[window.order[slice + lane]] = sum;
    }
  }
}

// Calls f(first) for the first row of each window.
template <class F>
void for_windows(Executor& exec, Local rows, F f) {
  exec.for_chunks(rows, [f](int /*chunk*/, Local begin, Local end) {
    for (Local first = (begin + window_rows - 1) / window_rows * window_rows; first < end; first += window_rows)
      f(first);
  });
}

}  // namespace

template <class T>
void SlicedRows<T>::fill(Local first, Local count, T* out) const {
  for (Local start = first - first % window_rows; start < first + count; start += window_rows) {
    const Window window(offsets, order, rows, start);
    std::array<T, window_rows> sums;
    short_steps ? multiply(window, short_steps, values, x + start, sums.data())
                : multiply(window, long_steps, values, x + start, sums.data());
    const Local begin = std::max(start, first), end = std::min(start + window.rows, first + count);
    std::copy_n(sums.data() + (begin - start), end - begin, out + (begin - first));
  }
}

template <class T>
Sliced<T>::Sliced(Executor& exec, const CsrView<T>& A, const Structure& structure)
    : order_(exec, A.rows, for_slices), values_(exec, A.entries, for_slices) {
  if (structure.reach <= std::numeric_limits<std::int16_t>::max() - window_rows) {
    short_steps_ = Buffer<std::int16_t>(exec, A.entries, for_slices);
  } else {
    long_steps_ = Buffer<Local>(exec, A.entries, for_slices);
  }
  for_windows(exec, A.rows, [A, order = order_.data()](Local first) {
    sort_by_length(A.offsets + first, std::min(window_rows, A.rows - first), order + first);
  });
  refresh(exec, A);
}

template <class T>
bool Sliced<T>::refresh(Executor& exec, const CsrView<T>& A) {
  for_windows(exec, A.rows,
              [A, order = order_.data(), short_steps = short_steps_.data(), long_steps = long_steps_.data(),
               values = values_.data()](Local first) {
                const Window window(A.offsets, order, A.rows, first);
                short_steps ? interleave(A, window, first, short_steps, values)
                            : interleave(A, window, first, long_steps, values);
              });
  return true;
}

#define KRAIT_INSTANTIATE(T) template struct SlicedRows<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)
KRAIT_INSTANTIATE_CLASS(Sliced)

}  // namespace krait::detail::KRAIT_BACKEND
