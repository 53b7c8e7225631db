// The sparse matrix product C = A B (SpGEMM), in the phases that each back end offers:
//   count_product(exec, A, B, lengths, sparseness) finds C's row lengths; about one row in `sparseness` has entries.
//   list_product(exec, A, B, C) writes C's columns.
//   fill_product(exec, A, B, C) writes its columns and values. Terms are added in the same order in every run.
// Within a row of A or B the columns may come in any order, but B must have no duplicates.
//
// If A and B are made of tiles (see tiles.hpp), the first two phases run on the patterns of the tiles, and then
//   fill_tiles(exec, A, B, tiles, C) writes the columns and values of the tiles of C that are listed.
#pragma once

#include "kernels/csr.hpp"

namespace krait::detail {

enum class ColumnOrder { rising, any };

template <class T>
struct ProductTarget {
  Offset entries;
  Local longest_row;
  const Offset* offsets;
  Local* columns;
  T* values;
  ColumnOrder order;
};

}  // namespace krait::detail
