// Edits that may have to add entries to a matrix's pattern. All are collective, and need an assembled, writable matrix.
#pragma once

#include <krait/indices.hpp>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// A += alpha B, or for Insertion::set, overwrites those entries of A with alpha B. The layouts must be equal.
template <class T>
void merge(Matrix<T>& A, T alpha, const Entries<T>& B, Insertion how);

// A += alpha I. The row and column layouts must be equal.
template <class T>
void shift(Matrix<T>& A, T alpha);

template <class T>
struct RowsToZero {
  IndexSpan rows;
  T diagonal;
  bool with_columns;
  bool corrects_rhs;  // Only then are x and b used.
  const T* x = nullptr;
  T* b = nullptr;
};

// The row and column layouts must be equal, unless the request does nothing but zero the rows.
template <class T>
void zero_rows(Matrix<T>& A, std::string_view call, const RowsToZero<T>& request);

}  // namespace krait::detail
