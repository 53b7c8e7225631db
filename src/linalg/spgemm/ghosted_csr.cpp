#include "linalg/spgemm/ghosted_csr.hpp"

#include "kernels/tiles.hpp"
#include "linalg/assembly/plan.hpp"
#include "linalg/spgemm/foreign_columns.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

struct Lengths {
  std::int64_t total = 0;
  Local longest = 0;

  KRAIT_INLINE void operator+=(const Lengths& other) {
    total += other.total;
    longest = larger(longest, other.longest);
  }
};

template <class Item>
Buffer<Item> borrowed(Device& device, const Buffer<Item>& buffer) {
  return Buffer<Item>::borrow(device, buffer.data(), buffer.size());
}

// Calls visit(place in the GhostedCsr, place in A, column in the GhostedCsr) for every entry. Also writes the
// GhostedCsr's row offsets, unless `offsets` is null.
template <class Visit>
void for_each_place(Executor& exec, const PatternView& A, Offset* offsets, Visit visit) {
  exec.for_each(
      A.rows + 1, KRAIT_LAMBDA(Local row) {
        const Local at = A.remote_rows_before(row);
        const Offset remote_begin = at == 0 ? 0 : A.remote.offsets[at];
        Offset to = A.local.offsets[row] + remote_begin;
        if (offsets) offsets[row] = to;
        if (row == A.rows) return;
        for (Offset k = A.local.offsets[row], end = A.local.offsets[row + 1]; k < end; ++k)
          visit(to++, k, A.local.columns[k]);
        if (at == A.remote.rows || A.boundary_rows[at] != row) return;
        for (Offset k = remote_begin; k < A.remote.offsets[at + 1]; ++k) {
          visit(to++, A.local.entries + k, A.local.cols + A.remote.columns[k]);
        }
      });
}

template <class T>
GhostedCsr<T> ghosted_on_rank(Executor& exec, const Entries<T>& entries) {
  const Pattern& pattern = *entries.pattern;
  const PatternView A = pattern.view();
  const Local cols = GhostedPattern::with_ghosts(A.local.cols, A.remote.cols);
  GhostedCsr<T> result{{pattern.rows, pattern.columns, {A.rows, cols, A.longest_row}, pattern.on_host.ghosts}, {}};
  const bool is_whole = exec.comm().size() == 1;
  result.block.offsets = is_whole ? borrowed(exec, pattern.local.offsets) : make_buffer<Offset>(exec, A.rows + 1);
  result.block.columns = is_whole ? borrowed(exec, pattern.local.columns) : make_buffer<Local>(exec, A.entries);
  result.values = is_whole ? borrowed(exec, entries.values) : make_buffer<T>(exec, A.entries);
  if (is_whole) return result;
  Local* columns = result.block.columns.data();
  T *values = result.values.data(), *given = entries.values.data();
  for_each_place(
      exec, A, result.block.offsets.data(), KRAIT_LAMBDA(Offset to, Offset k, Local column) {
        columns[to] = column;
        values[to] = given[k];
      });
  return result;
}

// Splits a pattern into its local block and a list of the entries in ghost columns.
std::pair<BlockPattern, std::vector<PlacedEntry>> blocks_of(const GhostedPattern& joined) {
  Executor& exec = joined.exec();
  const BlockView A = joined.block.view();
  const Local own = joined.own_columns();
  Buffer<Offset> lengths = make_buffer<Offset>(exec, A.rows + 1);
  Offset* offsets = lengths.data();
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local row) {
        offsets[row] = first_at_least(A.columns, A.offsets[row], A.offsets[row + 1], own) - A.offsets[row];
      });
  BlockPattern local = block_from(exec, std::move(lengths), own);
  const Buffer<PlacedEntry> listed = make_buffer<PlacedEntry>(exec, A.entries - local.columns.size());
  const Buffer<Index> ghost_indices = upload(exec, joined.ghosts);
  const Index* ghosts = ghost_indices.data();
  Local* columns = local.columns.data();
  PlacedEntry* foreign = listed.data();
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local row) {
        for (Offset k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
          if (A.columns[k] < own) {
            columns[offsets[row] + (k - A.offsets[row])] = A.columns[k];
          } else {
            foreign[k - offsets[row + 1]] = {k, row, ghosts[A.columns[k] - own]};
          }
        }
      });
  return {std::move(local), listed.download()};
}

std::shared_ptr<const Pattern> split_pattern(GhostedPattern& joined) {
  if (joined.exec().comm().size() == 1) return pattern_of(joined.rows, joined.columns, std::move(joined.block), {});
  auto [local, foreign] = with_shared_errors(joined.exec(), [&] { return blocks_of(joined); });
  joined.block = {};
  return pattern_of(joined.rows, joined.columns, std::move(local), foreign);
}

}  // namespace

template <class T>
GhostedCsr<T> ghosted(const Entries<T>& A) {
  Executor& exec = executor(device_of(A.pattern->rows.context()));
  return with_shared_errors(exec, [&] { return ghosted_on_rank(exec, A); });
}

template <class T>
Entries<T> split(GhostedCsr<T> A, std::shared_ptr<const Pattern> pattern) {
  Executor& exec = A.exec();
  if (exec.comm().size() == 1) return {std::move(pattern), std::move(A.values)};
  Entries<T> result{std::move(pattern), make_buffer<T>(exec, A.values.size())};
  T *values = result.values.data(), *given = A.values.data();
  for_each_place(
      exec, result.pattern->view(), nullptr,
      KRAIT_LAMBDA(Offset from, Offset k, Local /*column*/) { values[k] = given[from]; });
  return result;
}

template <class T>
Entries<T> split(GhostedCsr<T> A) {
  std::shared_ptr<const Pattern> pattern = split_pattern(A);
  return split(std::move(A), std::move(pattern));
}

BlockPattern offsets_from(Executor& exec, Buffer<Offset> lengths, Local cols, Offset& entries) {
  const auto rows = static_cast<Local>(lengths.size() - 1);
  Offset* length = lengths.data();
  const auto all = exec.reduce<Lengths>(
      rows, KRAIT_LAMBDA(Local row) {
        return Lengths{length[row], length[row]};
      });
  exec.comm().share_errors([&] {
    entries = checked_count(all.total);
    exec.scan(length, rows);
  });
  return {rows, cols, all.longest, std::move(lengths), {}};
}

BlockPattern block_from(Executor& exec, Buffer<Offset> lengths, Local cols) {
  Offset entries = 0;
  BlockPattern block = offsets_from(exec, std::move(lengths), cols, entries);
  block.columns = make_buffer<Local>(exec, entries);
  return block;
}

std::optional<BlockPattern> tiles_of(Executor& exec, const BlockView& A, int size) {
  std::optional<Buffer<Local>> columns = tile_columns(exec, A, size);
  if (!columns) return std::nullopt;
  BlockPattern tiles{A.rows / size, (A.cols + size - 1) / size, A.longest_row / size,
                     Buffer<Offset>(exec, A.rows / size + 1, "a matrix's blocks"), std::move(*columns)};
  Offset* offsets = tiles.offsets.data();
  exec.for_each(
      tiles.rows + 1, KRAIT_LAMBDA(Local group) { offsets[group] = A.offsets[group * size] / (size * size); });
  return tiles;
}

Buffer<Index> global_columns(const GhostedPattern& A) {
  Executor& exec = A.exec();
  Buffer<Index> result = make_buffer<Index>(exec, A.block.cols);
  Index* global = result.data();
  const Index first = A.columns.first();
  exec.for_each(
      A.own_columns(), KRAIT_LAMBDA(Local column) { global[column] = first + column; });
  exec.copy(global + A.own_columns(), A.ghosts.data(), A.ghosts.size() * sizeof(Index));
  return result;
}

void renumber(GhostedPattern& A, const Layout& columns, const Index* global) {
  Executor& exec = A.exec();
  const Range own(columns);
  A.columns = columns;
  Local* column = A.block.columns.data();
  A.ghosts = foreign_columns(
      exec, A.block.view().entries, own, KRAIT_LAMBDA(Offset k) { return global[column[k]]; });
  A.block.cols = GhostedPattern::with_ghosts(own.count, std::ssize(A.ghosts));
  const Local ghost_count = A.block.cols - own.count;
  const Buffer<Index> ghost_indices = upload(exec, A.ghosts);
  const Index* ghosts = ghost_indices.data();
  exec.for_each(
      A.block.view().entries, KRAIT_LAMBDA(Offset k) {
        const Index index = global[column[k]];
        column[k] = own.owns(index) ? Local(index - own.first) : own.count + find(ghosts, 0, ghost_count, index);
      });
}

#define KRAIT_INSTANTIATE(T)                         \
  template GhostedCsr<T> ghosted(const Entries<T>&); \
  template Entries<T> split(GhostedCsr<T>);          \
  template Entries<T> split(GhostedCsr<T>, std::shared_ptr<const Pattern>);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
