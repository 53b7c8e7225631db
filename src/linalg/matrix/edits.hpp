// Changes to a matrix that may need entries which its pattern lacks. All are collective, for a matrix that is assembled
// and writable.
#pragma once

#include <krait/indices.hpp>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// Adds alpha B to A, or puts it in place of those entries. The layouts are equal.
template <class T>
void merge(Matrix<T>& A, T alpha, const Entries<T>& B, Insertion how);

// The row and column layouts are equal.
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

// The row and column layouts are equal, unless nothing but the rows is touched.
template <class T>
void zero_rows(Matrix<T>& A, std::string_view call, const RowsToZero<T>& request);

}  // namespace krait::detail
