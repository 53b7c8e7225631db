// Norms, symmetry and other global properties of a matrix. All functions are collective.
#pragma once

#include <optional>

#include "exec/scalar.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

template <class T>
Real<T> norm_of(const Matrix<T>& A, MatrixNorm type);

template <class T>
MatrixProperties properties_of(const Matrix<T>& A);

// Whether a square matrix has the symmetry with no allowance for rounding.
template <class T>
bool has_exact_symmetry(const Matrix<T>& A, Symmetry kind);

template <class T>
std::optional<Index> first_row_not_finite(const Matrix<T>& A);

// Whether a[i][j] and a[j][i] agree up to the rounding error of summing in different orders. That error is relative to
// the largest entries of their rows.
template <class T>
KRAIT_INLINE bool mirror_within_rounding(Symmetry kind, T entry, T mirror, Real<T> row_scale, Real<T> column_scale) {
  if (kind == Symmetry::hermitian) mirror = conj(mirror);
  return entry == mirror || abs(entry - mirror) <= 1000 * epsilon<T> * smaller(row_scale, column_scale);
}

}  // namespace krait::detail
