#include "solvers/factor/colouring.hpp"

#include <bit>

#include "exec/event_log.hpp"
#include "exec/hash.hpp"
#include "kernels/entry_walk.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* for_colouring = "a colouring";

KRAIT_INLINE bool has_entry(const BlockView& A, Local row, Local column) {
  return find(A.columns, A.offsets[row], A.offsets[row + 1], column) >= 0;
}

// Calls visit(row, column) for each entry (row, column) for which the pattern lacks (column, row).
template <class Visit>
void for_each_lone_entry(Executor& exec, const BlockView& A, Visit visit) {
  const EntryWalk walk(A);
  exec.for_each(
      walk.items(), KRAIT_LAMBDA(Local item) {
        walk.each(item, [&](Offset k) {
          if (!has_entry(A, A.columns[k], walk.row(item))) visit(walk.row(item), A.columns[k]);
        });
      });
}

// The entries that A^T has and A lacks, unsorted within each row.
BlockPattern missing_mirrors(Executor& exec, const BlockView& A) {
  BlockPattern mirrors{A.rows, A.cols, 0, Buffer<Offset>(exec, A.rows + 1, for_colouring), {}};
  mirrors.offsets.zero();
  Offset* counts = mirrors.offsets.data();
  for_each_lone_entry(
      exec, A, KRAIT_LAMBDA(Local /*row*/, Local column) { atomic_increment(counts[column]); });
  mirrors.columns = Buffer<Local>(exec, exec.counts_to_offsets(counts, A.rows), for_colouring);
  if (mirrors.columns.size() == 0) return mirrors;
  const Buffer<Offset> cursors = mirrors.offsets.clone(for_colouring);
  Offset* next = cursors.data();
  Local* columns = mirrors.columns.data();
  for_each_lone_entry(
      exec, A, KRAIT_LAMBDA(Local row, Local column) { columns[atomic_increment(next[column])] = row; });
  return mirrors;
}

// Parallel graph colouring (Jones and Plassmann, 1993): once its neighbours of higher priority are coloured, a row
// takes the lowest colour that none of them has. Returns -1 until then.
KRAIT_INLINE Local colour_for(Local row, const BlockView& A, const BlockView& mirrors, const Local* colours) {
  const std::uint64_t priority = mix_bits(row + 1);
  for (Local first = 0;; first += 64) {
    std::uint64_t taken = 0;
    for (int part = 0; part < 2; ++part) {
      const Offset* offsets = part == 0 ? A.offsets : mirrors.offsets;
      const Local* neighbours = part == 0 ? A.columns : mirrors.columns;
      for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
        if (mix_bits(neighbours[k] + 1) <= priority) continue;
        const Local colour = colours[neighbours[k]];
        if (colour < 0) return -1;
        if (colour >= first && colour < first + 64) taken |= std::uint64_t{1} << (colour - first);
      }
    }
    for (int bit = 0; bit < 64; ++bit) {
      if ((taken >> bit & 1) == 0) return first + bit;
    }
  }
}

struct Round {
  Local waiting = 0;
  Largest<Local> last_colour{0};

  KRAIT_INLINE void operator+=(const Round& other) { waiting += other.waiting, last_colour += other.last_colour; }
};

// Returns the rows sorted by colour, and sets `starts` to where each colour begins.
Buffer<Local> order_by_colour(Executor& exec, const BlockView& A, std::vector<Local>& starts) {
  const BlockPattern lone = missing_mirrors(exec, A);
  const BlockView mirrors = lone.view();
  const Buffer<Local> both(exec, 2 * std::size_t(A.rows), for_colouring);
  Local *before = both.data(), *after = before + A.rows;
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local row) { before[row] = -1; });
  Round round{1};
  for (; round.waiting > 0; std::swap(before, after)) {
    round = exec.reduce<Round>(
        A.rows, KRAIT_LAMBDA(Local row) {
          const Local colour = after[row] = before[row] >= 0 ? before[row] : colour_for(row, A, mirrors, before);
          return Round{colour < 0 ? 1 : 0, {colour}};
        });
  }
  const Local count = round.last_colour.value + 1;
  Buffer<std::uint64_t> keys(exec, A.rows, for_colouring);
  std::uint64_t* unsorted = keys.data();
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local row) { unsorted[row] = before[row]; });
  Buffer<Local> order = exec.sort(keys, 0, count);

  const Buffer<Local> found(exec, count + 1, for_colouring);
  Local* start = found.data();
  const std::uint64_t* sorted = keys.data();
  exec.for_each(
      count + 1,
      KRAIT_LAMBDA(Local colour) { start[colour] = first_at_least(sorted, 0, A.rows, std::uint64_t(colour)); });
  starts = found.download();
  return order;
}

}  // namespace

PatternGaps gaps_in(Executor& exec, const BlockView& A) {
  const EntryWalk walk(A);
  return exec.reduce<PatternGaps>(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const Local row = walk.row(item);
        PatternGaps gaps{walk.turn(item) == 0 && !has_entry(A, row, row) ? 1 : 0};
        walk.each(item, [&](Offset k) { gaps.missing_mirrors += has_entry(A, A.columns[k], row) ? 0 : 1; });
        return gaps;
      });
}

Buffer<Offset> diagonal_places(Executor& exec, const BlockView& A) {
  Buffer<Offset> places(exec, A.rows, "incomplete factors");
  Offset* place = places.data();
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local row) { place[row] = find(A.columns, A.offsets[row], A.offsets[row + 1], row); });
  return places;
}

FactorPattern in_colour_order(Executor& exec, FactorPattern given) {
  const Event event(exec, "MatColour");
  const BlockView A = given.pattern.view();
  if (A.rows == 0) return {std::move(given.pattern), {}, {}, {}, {0}};
  FactorPattern result{{A.rows, A.cols, A.longest_row, Buffer<Offset>(exec, A.rows + 1, for_colouring), {}}};
  const Buffer<Local> by_colour = order_by_colour(exec, A, result.colour_starts);
  result.new_rows = Buffer<Local>(exec, A.rows, for_colouring);
  const Local* order = by_colour.data();
  Local* new_row = result.new_rows.data();
  Offset* offsets = result.pattern.offsets.data();
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local at) {
        new_row[order[at]] = at;
        offsets[at] = A.length(order[at]);
      });
  exec.counts_to_offsets(offsets, A.rows);

  const int column_bits = int(std::bit_width(unsigned(A.rows)));
  Buffer<std::uint64_t> keys(exec, A.entries, for_colouring);
  std::uint64_t* unsorted = keys.data();
  const EntryWalk walk(A);
  exec.for_each(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const std::uint64_t row = new_row[walk.row(item)];
        walk.each(item, [&](Offset k) { unsorted[k] = row << column_bits | new_row[A.columns[k]]; });
      });
  result.places = exec.sort(keys, column_bits, A.rows);
  result.pattern.columns = Buffer<Local>(exec, A.entries, for_colouring);
  const std::uint64_t* sorted = keys.data();
  const Offset* earlier = given.places.data();
  Offset* places = result.places.data();
  Local* columns = result.pattern.columns.data();
  exec.for_each(
      A.entries, KRAIT_LAMBDA(Offset k) {
        columns[k] = Local(sorted[k] & ((std::uint64_t{1} << column_bits) - 1));
        if (earlier) places[k] = earlier[places[k]];
      });
  return result;
}

}  // namespace krait::detail::KRAIT_BACKEND
