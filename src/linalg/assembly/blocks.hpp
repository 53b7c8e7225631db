#pragma once

#include <span>
#include <vector>

#include "linalg/arrays/host_csr.hpp"
#include "linalg/arrays/vector_ops.hpp"
#include "linalg/assembly/pattern_ops.hpp"

namespace krait::detail {

template <class T>
struct MergedRows {
  Local longest_row = 0;
  std::vector<Offset> offsets;  // The local block's row offsets.
  Buffer<Local> columns;
  std::vector<PlacedEntry> foreign;
  Buffer<T> values;  // The local block's values, then those of `foreign`.
};

// Stores dense element blocks on the host as they arrive, and merges them into sparse rows at the end. Storing is a
// plain append, so no order of insertion is slow. Nothing here is collective.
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

  Block append(Local rows, Local columns);

  // Sorts each row's columns. Duplicates are summed in block order, or for Insertion::set, the last one wins.
  MergedRows<T> merge(Local rows, Range own_columns, Insertion how) const;

 private:
  Device* device_;
  std::vector<Block> blocks_;
  std::vector<Buffer<std::byte>> pages_;
  std::span<std::byte> free_;  // The unused part of the last page.
};

}  // namespace krait::detail
