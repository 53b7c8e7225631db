// Parts of vectors and matrices, as products: R x holds some of x's entries, and R A R^T is a submatrix.
#pragma once

#include <memory>
#include <vector>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// Both are collective, and their results are prepared.

// The R whose local row i picks the global entry rows[i], or none if that is negative.
template <class T>
std::shared_ptr<Matrix<T>> selection(const Layout& to, const Layout& from, const std::vector<Index>& rows);

template <class T>
std::shared_ptr<Matrix<T>> transposed_selection(const Matrix<T>& R);

// Collective. The identity, whose values may be overwritten.
template <class T>
std::shared_ptr<Matrix<T>> diagonal_matrix(const Layout& layout);

}  // namespace krait::detail
