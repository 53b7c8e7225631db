// Fuses a kernel that yields a value for each row, its "source", with what is to be done with those values.
//
// On the CPU a source has `rows` and fill(first, count, out), which computes a tile of rows into the L1 cache.
// That keeps both the source's loop and its consumer's simple enough to vectorise.
#pragma once

#include <algorithm>
#include <array>

#include "executor.hpp"

namespace krait::detail::KRAIT_BACKEND {

constexpr Local tile_rows = 1024;

// Threads gain nothing from sharing a row.
constexpr int most_items_per_row = 1;

// Calls consume(first, count, values) for each tile of a range.
template <class Source, class Consume>
void for_tiles(const Source& source, Local begin, Local end, const Consume& consume) {
  alignas(64) std::array<typename Source::Value, tile_rows> tile;
  for (Local first = begin; first < end; first += tile_rows) {
    const Local count = std::min(tile_rows, end - first);
    source.fill(first, count, tile.data());
    consume(first, count, tile.data());
  }
}

// Calls each(i, value) for every row.
template <class Source, class Each>
void for_each_row(Executor& exec, const Source& source, Each each) {
  exec.for_chunks(source.rows, [source, each](int /*chunk*/, Local begin, Local end) {
    for_tiles(source, begin, end, [body = each](Local first, Local count, const auto* values) {
#pragma GCC ivdep
      for (Local at = 0; at < count; ++at) body(first + at, values[at]);
    });
  });
}

// Like Executor::sum, over the terms that each(i, value) returns.
template <class Terms, class Source, class Each, class Then>
void sum_rows(Executor& exec, const Source& source, Each each, Then then) {
  const auto add = [source, each](Local begin, Local end) {
    Terms total{};
    for_tiles(source, begin, end, [&total, body = each](Local first, Local count, const auto* values) {
      total += add_range<Terms>(0, count, [=](Local at) { return body(first + at, values[at]); });
    });
    return total;
  };
  exec.sum_ranges<Terms>(source.rows, add, then);
}

// The source whose values are there already.
template <class T>
struct StoredRows {
  using Value = T;
  Local rows;
  const T* values;

  void fill(Local first, Local count, T* out) const { std::copy_n(values + first, count, out); }
};

}  // namespace krait::detail::KRAIT_BACKEND
