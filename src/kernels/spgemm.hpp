// What the back ends' kernels for the product of two sparse matrices share. Each offers
//   count_product(exec, A, B, lengths, sparseness): the length of each row of A B, where about one of so many has
//   entries; fill_product(exec, A, B, C): the columns and values. An entry's terms are added in the order of A's row.
// Within a row of A or B the columns may come in any order, but none of B's twice.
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
