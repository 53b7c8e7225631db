#pragma once

#include <span>
#include <vector>

#include "linalg/arrays/host_csr.hpp"
#include "linalg/arrays/vector_ops.hpp"
#include "linalg/assembly/pattern_ops.hpp"

namespace krait::detail {

// A rank's rows on the host, as a matrix stores them.
template <class T>
struct MergedRows {
  Local longest_row = 0;
  std::vector<Offset> offsets;  // Of the local block.
  Buffer<Local> columns;
  std::vector<PlacedEntry> foreign;
  Buffer<T> values;  // Of the local block, and then of the foreign entries.
};

// Dense blocks of one rank's rows, kept on the host as they come, to be merged into sparse rows in one go.
// Keeping a block is a copy, whatever is there already, so no order of assembly is slow. Nothing here is collective.
template <class T>
class Blocks {
 public:
  struct Block {
    Index* indices;  // The local rows, and then the global columns.
    T* values;       // Row by row.
    Local rows;
    Local columns;
  };

  explicit Blocks(Device& device) : device_(&device) {}

  // Room for a block, for the caller to fill.
  Block append(Local rows, Local columns);

  // Each row's columns rise. Repeats are added in the order of the blocks, or the last one counts.
  MergedRows<T> merge(Local rows, Range own_columns, Insertion how) const;

 private:
  Device* device_;
  std::vector<Block> blocks_;
  std::vector<Buffer<std::byte>> pages_;
  std::span<std::byte> free_;  // Of the last page.
};

}  // namespace krait::detail
