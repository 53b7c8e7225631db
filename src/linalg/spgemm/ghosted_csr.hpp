// The matrix format of set-up code: a rank's local and remote blocks merged into one CSR matrix, whose column indices
// number the rank's own columns first and then its ghosts. Vectors likewise store their ghosts last.
//
// For portable sources only. All functions are collective.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "linalg/matrix/matrix.hpp"
#include "select_kernels.hpp"
#include "team_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class Item>
Buffer<Item> upload(Device& device, const std::vector<Item>& items) {
  Buffer<Item> buffer = make_buffer<Item>(device, items.size());
  device.copy(buffer.data(), items.data(), buffer.bytes());
  return buffer;
}

struct GhostedPattern {
  Layout rows;
  Layout columns;
  BlockPattern block;
  std::vector<Index> ghosts;  // Sorted global indices. Some may be unused.

  Executor& exec() const { return executor(device_of(rows.context())); }
  // A count of rows or columns that is lengthened by some ghosts.
  static Local with_ghosts(Local own, Index ghosts) { return checked_count(own + ghosts, "rows and ghost rows"); }

  Local own_columns() const { return static_cast<Local>(columns.local_size()); }
};

template <class T>
struct GhostedCsr : GhostedPattern {
  Buffer<T> values;

  CsrView<T> view() const { return {block.view(), values.data()}; }
};

// On one rank the result borrows A's arrays, so A must outlive it. It has the same ghosts as A's pattern, and so can
// use that pattern's halo exchange.
template <class T>
GhostedCsr<T> ghosted(const Entries<T>& A);

// This overload takes ownership of the values, so only the pattern must outlive the result.
template <class T>
GhostedCsr<T> ghosted(Entries<T>&& A) {
  GhostedCsr<T> result = ghosted(std::as_const(A));
  Buffer<T> values = std::move(A.values);
  if (result.exec().comm().size() == 1) result.values = std::move(values);
  return result;
}

// A non-owning alias, for passing a matrix that is still needed to a function that consumes its argument.
template <class T>
GhostedCsr<T> borrowed(const GhostedCsr<T>& A) {
  const auto borrow = [&]<class Item>(const Buffer<Item>& buffer) {
    return Buffer<Item>::borrow(A.exec(), buffer.data(), buffer.size());
  };
  return {{A.rows,
           A.columns,
           {A.block.rows, A.block.cols, A.block.longest_row, borrow(A.block.offsets), borrow(A.block.columns)},
           A.ghosts},
          borrow(A.values)};
}

// The inverse of ghosted(), for rows with sorted columns. The second overload reuses the pattern that the first made.
template <class T>
Entries<T> split(GhostedCsr<T> A);
template <class T>
Entries<T> split(GhostedCsr<T> A, std::shared_ptr<const Pattern> pattern);

// Turns row lengths into offsets in place, so `lengths` needs one extra entry. The columns are not allocated.
BlockPattern offsets_from(Executor& exec, Buffer<Offset> lengths, Local cols, Offset& entries);

BlockPattern block_from(Executor& exec, Buffer<Offset> lengths, Local cols);

// The pattern of A's tiles, if it is made of them; see tile_columns().
std::optional<BlockPattern> tiles_of(Executor& exec, const BlockView& A, int size);

Buffer<Index> global_columns(const GhostedPattern& A);

// Moves A to a new column layout, in which its column c has the global index global[c].
void renumber(GhostedPattern& A, const Layout& columns, const Index* global);

// Sends item(place) for each place that the exchange lists. Returns the received items, in back-end memory.
template <class Item, class Make>
const Item* exchange_items(Executor& exec, const Exchange& exchange, Make item) {
  if (exec.comm().size() == 1) return nullptr;
  exchange.reserve_on_all(exec.comm(), sizeof(Item));
  if (exchange.empty()) return nullptr;
  const auto [outgoing, count] = exchange.outgoing<Item>();
  Item* to = outgoing;
  const Local* places = exchange.sent_places();
  exec.for_each(
      count, KRAIT_LAMBDA(Local at) { to[at] = item(places[at]); });
  exchange.send(sizeof(Item));
  return exchange.finish<Item>();
}

template <class Item>
void fill_ghosts(Executor& exec, const Exchange& halo, const Buffer<Item>& vector) {
  Item* v = vector.data();
  const Item* ghosts = exchange_items<Item>(
      exec, halo, KRAIT_LAMBDA(Local place) { return v[place]; });
  exec.copy(v + (vector.size() - halo.received_count()), ghosts, halo.received_count() * sizeof(Item));
}

template <class T, class Keep, class Value>
GhostedCsr<T> select_on_rank(const GhostedPattern& from, Keep keep, Value value) {
  Executor& exec = from.exec();
  const BlockView A = from.block.view();
  Buffer<Offset> counted = make_buffer<Offset>(exec, A.rows + 1);
  Offset* offsets = counted.data();
  count_kept(exec, A, keep, offsets);
  GhostedCsr<T> kept{{from.rows, from.columns, block_from(exec, std::move(counted), A.cols), from.ghosts}, {}};
  kept.values = make_buffer<T>(exec, kept.block.columns.size());
  Local* columns = kept.block.columns.data();
  T* values = kept.values.data();
  put_kept(
      exec, A, keep, offsets, KRAIT_LAMBDA(Local row, Offset k, Offset to) {
        columns[to] = A.columns[k];
        values[to] = value(row, k);
      });
  return kept;
}

// Filters a matrix: keeps entry k if keep(row, k), and gives it the value value(row, k).
template <class T, class Keep, class Value>
GhostedCsr<T> select(const GhostedPattern& from, Keep keep, Value value) {
  return with_shared_errors(from.exec(), [&] { return select_on_rank<T>(from, keep, value); });
}

}  // namespace krait::detail::KRAIT_BACKEND
