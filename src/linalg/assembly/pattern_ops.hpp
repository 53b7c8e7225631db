#pragma once

#include <cstdint>

#include "exec/backends.hpp"
#include "exec/terms.hpp"
#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

// An array of 32-bit or 64-bit indices in back-end memory. Reading one subtracts the base.
struct Indices {
  const void* data;
  bool is_wide;
  Index base;

  KRAIT_INLINE Index operator[](Offset k) const {
    return (is_wide ? static_cast<const std::int64_t*>(data)[k] : static_cast<const std::int32_t*>(data)[k]) - base;
  }
};

template <class Integer>
Indices indices_of(const Buffer<Integer>& buffer, Index base = 0) {
  return {buffer.data(), sizeof(Integer) == sizeof(std::int64_t), base};
}

struct Range {
  Index first;
  Local count;
  Index whole;

  Range(Index first_index, Local own_count, Index size) : first(first_index), count(own_count), whole(size) {}
  explicit Range(const Layout& layout)
      : first(layout.first()), count(static_cast<Local>(layout.local_size())), whole(layout.size()) {}

  KRAIT_INLINE bool owns(Index index) const { return index >= first && index < first + count; }
};

struct GlobalRows {
  Local rows;
  Offset entries;
  Local longest_row;
  const Offset* offsets;
  Indices columns;
};

struct Coordinates {
  Offset count;
  Indices rows;
  Indices columns;
};

struct PlacedEntry {
  Offset place;
  Index row;
  Index column;
};

// Keys sort entries by row, and then by column.
KRAIT_INLINE std::uint64_t key_of(Index local_row, Index column, int column_bits) {
  return std::uint64_t(local_row) << column_bits | std::uint64_t(column);
}

struct OffsetCensus {
  Smallest<Local> first_falling_row;
  Largest<Index> longest_row;
  Index first = 0, last = 0;

  KRAIT_INLINE void operator+=(const OffsetCensus& other) {
    first_falling_row += other.first_falling_row;
    longest_row += other.longest_row;
    first += other.first;
    last += other.last;
  }
};

struct EntryCensus {
  Smallest<Offset> first_out_of_range;
  Offset foreign = 0;   // In other ranks' columns for CSR, and in their rows for COO.
  Offset ignored = 0;   // COO only.
  Offset unsorted = 0;  // CSR only: the column does not exceed the previous one.

  KRAIT_INLINE void operator+=(const EntryCensus& other) {
    first_out_of_range += other.first_out_of_range;
    foreign += other.foreign;
    ignored += other.ignored;
    unsorted += other.unsorted;
  }
};

// A rank's sorted entries, with each run of duplicates merged into one.
struct Distinct {
  Buffer<Offset> offsets;
  Buffer<Index> columns;
  Buffer<Offset> starts;  // Where each run starts, then where the last ends.
};

// Sorted rows, split into the local block and the entries in other ranks' columns.
struct Split {
  Buffer<Offset> offsets;       // Of the local block.
  Buffer<Local> columns;        // Of the local block.
  Buffer<PlacedEntry> foreign;  // In the order of the rows.
  Buffer<Offset> places;        // The input position of each local entry, then of each foreign one.
};

// A back end's kernels on patterns. None is collective.
class PatternOps {
 public:
  virtual ~PatternOps() = default;

  virtual Buffer<Local> narrow(Device& device, Indices indices, Offset count) const = 0;

  // CSR arrays.
  virtual OffsetCensus census(Device& device, Indices offsets, Local rows) const = 0;
  virtual Local longest_row(Device& device, const Offset* offsets, Local rows) const = 0;
  virtual EntryCensus census(Device& device, const GlobalRows& A, Range columns) const = 0;
  virtual Buffer<Local> row_of_each_entry(Device& device, const GlobalRows& A) const = 0;
  virtual Split split(Device& device, const GlobalRows& A, Range columns) const = 0;

  // COO arrays. Ignored and foreign entries get a key past the last row, so they sort to the end.
  virtual EntryCensus census(Device& device, const Coordinates& A, Range rows, Range columns) const = 0;
  virtual Buffer<PlacedEntry> foreign_entries(Device& device, const Coordinates& A, Range rows, Offset count) const = 0;
  virtual void make_keys(Device& device, const Coordinates& A, Range rows, int column_bits,
                         std::uint64_t* keys) const = 0;
  virtual Distinct distinct(Device& device, const std::uint64_t* sorted_keys, Offset count, Local rows,
                            int column_bits) const = 0;

  virtual Buffer<Local> index_groups(Device& device, const Buffer<Local>& boundary_rows, Local rows) const = 0;

  // Finished patterns.
  virtual void list_entries(Device& device, const PatternView& A, Index* rows, Index* columns) const = 0;
  virtual BlockPattern transpose(Device& device, const BlockView& A, Offset* sources) const = 0;
  virtual bool covers(Device& device, const PatternView& A, const PatternView& B) const = 0;

  // Checks the listed rows, or all if the list is null.
  virtual bool has_diagonal(Device& device, const PatternView& A, Array<const Local> rows) const = 0;

  // A's pattern must contain B's. For each entry of A, returns list[its place in B], or -1 if B lacks it. A null list
  // means the identity.
  virtual Buffer<Offset> relocate(Device& device, const PatternView& A, const PatternView& B,
                                  const Offset* list) const = 0;

  // Lists the entries of square blocks, block after block. The blocks' rows are local, and so are the entries'.
  virtual void expand_blocks(Device& device, const Coordinates& blocks, Local size, bool is_row_major, Local* rows,
                             Index* columns) const = 0;
};

inline const PatternOps& pattern_ops(const Device& device) { return table<PatternOps>(device.backend()); }

}  // namespace krait::detail
