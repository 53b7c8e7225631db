#include "linalg/assembly/pattern_ops.hpp"

#include <algorithm>

#include "kernels/entry_walk.hpp"
#include "transpose_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* for_pattern = "a matrix's pattern";

KRAIT_INLINE bool is_ignored(const Coordinates& A, Offset k) { return A.rows[k] < 0 || A.columns[k] < 0; }

class BackendPatternOps final : public PatternOps {
 public:
  Buffer<Local> narrow(Device& device, Indices indices, Offset count) const override {
    Buffer<Local> result(device, count, for_pattern);
    Local* narrowed = result.data();
    executor(device).for_each(
        count, KRAIT_LAMBDA(Offset k) { narrowed[k] = Local(indices[k]); });
    return result;
  }

  OffsetCensus census(Device& device, Indices offsets, Local rows) const override {
    return executor(device).reduce<OffsetCensus>(
        rows + 1, KRAIT_LAMBDA(Local row) {
          const Index begin = offsets[row], end = row < rows ? offsets[row + 1] : begin;
          // Offsets that are out of range fail another check, and their difference could overflow.
          const Index length = begin >= 0 && end >= begin ? end - begin : 0;
          return OffsetCensus{{end < begin ? row : rows}, {length}, row == 0 ? begin : 0, row == rows ? begin : 0};
        });
  }

  Local longest_row(Device& device, const Offset* offsets, Local rows) const override {
    const auto longest = executor(device).reduce<Largest<Local>>(
        rows, KRAIT_LAMBDA(Local row) { return Largest<Local>{offsets[row + 1] - offsets[row]}; });
    return std::max(longest.value, 0);
  }

  EntryCensus census(Device& device, const GlobalRows& A, Range columns) const override {
    const EntryWalk walk(A);
    return executor(device).reduce<EntryCensus>(
        walk.items(), KRAIT_LAMBDA(Local item) {
          const Offset begin = A.offsets[walk.row(item)];
          EntryCensus found;
          walk.each(item, [&](Offset k) {
            const Index column = A.columns[k];
            if (k > begin && column <= A.columns[k - 1]) ++found.unsorted;
            if (columns.owns(column)) return;
            ++found.foreign;
            if (column < 0 || column >= columns.whole) found.first_out_of_range += {k};
          });
          return found;
        });
  }

  Buffer<Local> row_of_each_entry(Device& device, const GlobalRows& A) const override {
    Buffer<Local> result(device, A.entries, for_pattern);
    Local* rows = result.data();
    const EntryWalk walk(A);
    executor(device).for_each(
        walk.items(), KRAIT_LAMBDA(Local item) { walk.each(item, [&](Offset k) { rows[k] = walk.row(item); }); });
    return result;
  }

  // A sorted row's local columns are contiguous, with foreign ones before and after them.
  Split split(Device& device, const GlobalRows& A, Range columns) const override {
    Executor& exec = executor(device);
    Split result;
    result.offsets = Buffer<Offset>(device, std::size_t(A.rows) + 1, for_pattern);
    Offset* offsets = result.offsets.data();
    exec.for_each(
        A.rows, KRAIT_LAMBDA(Local row) {
          const Offset end = A.offsets[row + 1],
                       first_own = first_at_least(A.columns, A.offsets[row], end, columns.first);
          offsets[row] = first_at_least(A.columns, first_own, end, columns.first + columns.count) - first_own;
        });
    const Offset own_entries = exec.counts_to_offsets(offsets, A.rows);

    result.columns = Buffer<Local>(device, own_entries, for_pattern);
    result.foreign = Buffer<PlacedEntry>(device, A.entries - own_entries, for_pattern);
    result.places = Buffer<Offset>(device, A.entries, for_pattern);
    Local* own_columns = result.columns.data();
    PlacedEntry* foreign = result.foreign.data();
    Offset* places = result.places.data();
    const EntryWalk walk(A);
    exec.for_each(
        walk.items(), KRAIT_LAMBDA(Local item) {
          const Local row = walk.row(item);
          const Offset first_own = first_at_least(A.columns, A.offsets[row], A.offsets[row + 1], columns.first);
          walk.each(item, [&](Offset k) {
            if (columns.owns(A.columns[k])) {
              const Offset to = offsets[row] + (k - first_own);
              own_columns[to] = Local(A.columns[k] - columns.first);
              places[to] = k;
            } else {
              const Offset to = k - offsets[k < first_own ? row : row + 1];
              foreign[to] = {k, row, A.columns[k]};
              places[own_entries + to] = k;
            }
          });
        });
    return result;
  }

  EntryCensus census(Device& device, const Coordinates& A, Range rows, Range columns) const override {
    return executor(device).reduce<EntryCensus>(
        A.count, KRAIT_LAMBDA(Offset k) {
          EntryCensus found;
          if (A.rows[k] >= rows.whole || A.columns[k] >= columns.whole) found.first_out_of_range = {k};
          if (is_ignored(A, k)) {
            found.ignored = 1;
          } else if (!rows.owns(A.rows[k])) {
            found.foreign = 1;
          }
          return found;
        });
  }

  Buffer<PlacedEntry> foreign_entries(Device& device, const Coordinates& A, Range rows, Offset count) const override {
    Buffer<PlacedEntry> result(device, count, for_pattern);
    if (count == 0) return result;
    Buffer<int> counter(device, 1, for_pattern);
    counter.zero();
    PlacedEntry* foreign = result.data();
    int* listed = counter.data();
    executor(device).for_each(
        A.count, KRAIT_LAMBDA(Offset k) {
          if (!is_ignored(A, k) && !rows.owns(A.rows[k]))
            foreign[atomic_increment(*listed)] = {k, A.rows[k], A.columns[k]};
        });
    return result;
  }

  void make_keys(Device& device, const Coordinates& A, Range rows, int column_bits,
                 std::uint64_t* keys) const override {
    executor(device).for_each(
        A.count, KRAIT_LAMBDA(Offset k) {
          const bool is_kept = !is_ignored(A, k) && rows.owns(A.rows[k]);
          keys[k] =
              is_kept ? key_of(A.rows[k] - rows.first, A.columns[k], column_bits) : key_of(rows.count, 0, column_bits);
        });
  }

  Distinct distinct(Device& device, const std::uint64_t* keys, Offset count, Local rows,
                    int column_bits) const override {
    Executor& exec = executor(device);
    const Buffer<Offset> runs_before(device, std::size_t(count) + 1, for_pattern);
    Offset* before = runs_before.data();
    exec.for_each(
        count, KRAIT_LAMBDA(Offset j) { before[j] = j == 0 || keys[j] != keys[j - 1] ? 1 : 0; });
    const Offset runs = exec.counts_to_offsets(before, count);

    Distinct result{{device, std::size_t(rows) + 1, for_pattern},
                    {device, std::size_t(runs), for_pattern},
                    {device, std::size_t(runs) + 1, for_pattern}};
    Offset *offsets = result.offsets.data(), *starts = result.starts.data();
    Index* columns = result.columns.data();
    exec.for_each(
        count + 1, KRAIT_LAMBDA(Offset j) {
          if (j < count && before[j + 1] == before[j]) return;
          starts[before[j]] = j;
          if (j < count) columns[before[j]] = Index(keys[j] & (key_of(1, 0, column_bits) - 1));
        });
    exec.for_each(
        rows + 1, KRAIT_LAMBDA(Local row) {
          offsets[row] = before[first_at_least(keys, 0, count, key_of(row, 0, column_bits))];
        });
    return result;
  }

  Buffer<Local> index_groups(Device& device, const Buffer<Local>& boundary_rows, Local rows) const override {
    const Local groups = rows / rows_of_a_group + 2, count = static_cast<Local>(boundary_rows.size());
    Buffer<Local> index(device, groups, for_pattern);
    Local *before = index.data(), *boundary = boundary_rows.data();
    executor(device).for_each(
        groups,
        KRAIT_LAMBDA(Local group) { before[group] = first_at_least(boundary, 0, count, group * rows_of_a_group); });
    return index;
  }

  void list_entries(Device& device, const PatternView& A, Index* rows, Index* columns) const override {
    const EntryWalk walk(A);
    executor(device).for_each(
        walk.items(), KRAIT_LAMBDA(Local item) {
          walk.each_of_both(A, item, [&](Offset k, Local column) {
            rows[k] = A.first_row + walk.row(item);
            columns[k] = A.global(column);
          });
        });
  }

  BlockPattern transpose(Device& device, const BlockView& A, Offset* sources) const override {
    BlockPattern result{A.cols,
                        A.rows,
                        0,
                        {device, std::size_t(A.cols) + 1, for_pattern},
                        {device, std::size_t(A.entries), for_pattern}};
    transpose_block(executor(device), A, result.offsets.data(), result.columns.data(), sources);
    result.longest_row = longest_row(device, result.offsets.data(), result.rows);
    return result;
  }

  bool covers(Device& device, const PatternView& A, const PatternView& B) const override {
    const EntryWalk walk(B);
    const auto missing = executor(device).reduce<Offset>(
        walk.items(), KRAIT_LAMBDA(Local item) {
          Offset count = 0;
          walk.each_of_both(B, item, [&](Offset k, Local column) {
            count += A.place(walk.row(item), B.global(column), k) < 0 ? 1 : 0;
          });
          return count;
        });
    return missing == 0;
  }

  bool has_diagonal(Device& device, const PatternView& A, Array<const Local> rows) const override {
    const auto missing = executor(device).reduce<Local>(
        rows.size, KRAIT_LAMBDA(Local at) { return A.diagonal_place(rows.data ? rows.data[at] : at) < 0 ? 1 : 0; });
    return missing == 0;
  }

  Buffer<Offset> relocate(Device& device, const PatternView& A, const PatternView& B,
                          const Offset* list) const override {
    Buffer<Offset> result(device, A.entries, for_pattern);
    Offset* moved = result.data();
    const EntryWalk walk(A);
    executor(device).for_each(
        walk.items(), KRAIT_LAMBDA(Local item) {
          walk.each_of_both(A, item, [&](Offset k, Local column) {
            const Offset in_b = B.place(walk.row(item), A.global(column), k);
            moved[k] = in_b >= 0 && list ? list[in_b] : in_b;
          });
        });
    return result;
  }

  void expand_blocks(Device& device, const Coordinates& blocks, Local size, bool is_row_major, Local* rows,
                     Index* columns) const override {
    executor(device).for_each(
        blocks.count * size * size, KRAIT_LAMBDA(Offset k) {
          const Offset block = k / size / size, slow = k / size % size, fast = k % size;
          rows[k] = Local(blocks.rows[block]) * size + (is_row_major ? slow : fast);
          columns[k] = blocks.columns[block] * size + (is_row_major ? fast : slow);
        });
  }
};

}  // namespace

KRAIT_PROVIDE_TABLE(PatternOps, BackendPatternOps())

}  // namespace krait::detail::KRAIT_BACKEND
