// Kernel fusion by rows. A "source" computes one value for each row, and the same kernel passes it to a consumer.
//
// On the CPU a source has `rows` and fill(first, count, out), which computes a tile of rows into the L1 cache.
// That keeps both the source's loop and its consumer's simple enough to vectorise.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <vector>

#include "executor.hpp"

namespace krait::detail::KRAIT_BACKEND {

constexpr Local tile_rows = 1024;

// Threads gain nothing from sharing a row.
constexpr int most_items_per_row = 1;

// Any source. A call for each tile costs nothing, and each consumer is then compiled once, and not for every format.
template <class T>
struct AnyRows {
  template <class Source>
  AnyRows(const Source& source)  // NOLINT(google-explicit-constructor)
      : rows(source.rows), fill([source](Local first, Local count, T* out) { source.fill(first, count, out); }) {}

  Local rows;
  std::function<void(Local first, Local count, T* out)> fill;
};

// Rows that need ghost values. Their partial results go to `values` and not to the consumer.
template <class T>
struct Waiting {
  std::span<const Local> rows = {};
  T* values = nullptr;
};

template <class T>
class WaitingRows {
 public:
  // `rows` must be sorted, and must outlive this object.
  WaitingRows(Executor& /*exec*/, Local /*all*/, const std::vector<Local>& rows) : rows_(rows) {}

  Waiting<T> into(T* values) const { return {rows_, values}; }

 private:
  std::span<const Local> rows_;
};

// Calls consume(first, count, values) for each tile of a range, or for each stretch of it between rows that wait.
template <class T, class Consume>
void for_tiles(const AnyRows<T>& source, Waiting<T> waiting, Local begin, Local end, const Consume& consume) {
  alignas(64) std::array<T, tile_rows> tile;
  auto next = std::ranges::lower_bound(waiting.rows, begin);
  for (Local first = begin; first < end; first += tile_rows) {
    const Local last = std::min(first + tile_rows, end);
    source.fill(first, last - first, tile.data());
    for (Local row = first; row < last; ++row) {
      const Local stop = next != waiting.rows.end() && *next < last ? *next++ : last;
      if (stop > row) consume(row, stop - row, tile.data() + (row - first));
      row = stop;
      if (row < last) waiting.values[row] = tile[row - first];
    }
  }
}

// Calls each(i, value) for every row that does not wait.
template <class T, class Each>
void for_each_ready_row(Executor& exec, const AnyRows<std::type_identity_t<T>>& source, Waiting<T> waiting, Each each) {
  exec.for_chunks(source.rows, [source, waiting, each](int /*chunk*/, Local begin, Local end) {
    for_tiles(source, waiting, begin, end, [body = each](Local first, Local count, const T* values) {
#pragma GCC ivdep
      for (Local at = 0; at < count; ++at) body(first + at, values[at]);
    });
  });
}

// Like Executor::sum, over the terms that each(i, value) returns for them.
template <class Terms, class T, class Each, class Then>
void sum_ready_rows(Executor& exec, const AnyRows<std::type_identity_t<T>>& source, Waiting<T> waiting, Each each,
                    Then then, PartialSum<Terms> partial) {
  const auto add = [source, waiting, each](Local begin, Local end) {
    Terms total{};
    for_tiles(source, waiting, begin, end, [&total, body = each](Local first, Local count, const T* values) {
      total += add_range<Terms>(0, count, [=](Local at) { return body(first + at, values[at]); });
    });
    return total;
  };
  exec.sum_ranges<Terms>(source.rows, add, then, partial);
}

// The same for every row.
template <class Source, class Each>
void for_each_row(Executor& exec, const Source& source, Each each) {
  for_each_ready_row(exec, source, Waiting<typename Source::Value>{}, each);
}

template <class Terms, class Source, class Each, class Then>
void sum_rows(Executor& exec, const Source& source, Each each, Then then, PartialSum<Terms> partial = {}) {
  sum_ready_rows<Terms>(exec, source, Waiting<typename Source::Value>{}, each, then, partial);
}

// A source that reads its values from an array.
template <class T>
struct StoredRows {
  using Value = T;
  Local rows;
  const T* values;

  void fill(Local first, Local count, T* out) const { std::copy_n(values + first, count, out); }
};

}  // namespace krait::detail::KRAIT_BACKEND
