// The sparse matrix product C = A B (SpGEMM), in two phases that each back end offers:
//   count_product(exec, A, B, lengths, sparseness) finds C's row lengths; about one row in `sparseness` has entries.
//   fill_product<tile>(exec, A, B, C) writes the columns and values, and adds an entry's terms in the order of A's row.
// Within a row of A or B the columns may come in any order, but B must have no duplicates.
//
// With a tile above 1, A is made of dense blocks of that size, and B's rows have the same columns in groups of as many.
// One look-up of a column then serves tile x tile terms.
#pragma once

#include "exec/terms.hpp"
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

  // Writes one column of n consecutive rows that have the same length.
  template <int n>
  KRAIT_INLINE void put(Offset place, Local length, Local column, const Sums<T, n>& sums) const {
    for (int r = 0; r < n; ++r) {
      columns[place + r * length] = column;
      values[place + r * length] = sums[r];
    }
  }
};

// Loads n values that lie `stride` apart.
template <int n, class T>
KRAIT_INLINE Sums<T, n> values_from(const T* first, Offset stride) {
  Sums<T, n> values;
  for (int at = 0; at < n; ++at) values.terms[at] = first[at * stride];
  return values;
}

template <class T, int n>
struct Tile {
  Sums<T, n> rows[n];

  Tile() = default;
  KRAIT_INLINE Tile(const T* first, Offset row_length) {
    for (int r = 0; r < n; ++r) rows[r] = values_from<n>(first + r * row_length, 1);
  }

  KRAIT_INLINE Sums<T, n> operator*(const Sums<T, n>& column) const {
    Sums<T, n> product;
    for (int r = 0; r < n; ++r) {
      product.terms[r] = rows[r][0] * column[0];
      for (int c = 1; c < n; ++c) product.terms[r] += rows[r][c] * column[c];
    }
    return product;
  }
};

}  // namespace krait::detail
