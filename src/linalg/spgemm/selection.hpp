// Restriction as a matrix R of zeros and ones: R x is a subvector, and R A R^T is a submatrix.
#pragma once

#include <memory>
#include <vector>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// Both are collective, and return matrices that are ready for SpMV.

// Local row i of R selects the global entry rows[i], or is empty if that is negative.
template <class T>
std::shared_ptr<Matrix<T>> selection(const Layout& to, const Layout& from, const std::vector<Index>& rows);

template <class T>
std::shared_ptr<Matrix<T>> transposed_selection(const Matrix<T>& R);

// Collective. The identity, whose values may be overwritten.
template <class T>
std::shared_ptr<Matrix<T>> diagonal_matrix(const Layout& layout);

}  // namespace krait::detail
