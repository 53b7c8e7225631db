// Both are collective, for a matrix that is assembled.
#pragma once

#include <memory>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

template <class T>
Entries<T> transposed(const Entries<T>& A);

// The one that A keeps, brought up to A's values. Going through a stored transpose, a product needs no atomic
// additions, and so repeats bit for bit.
template <class T>
Matrix<T>& kept_transpose(Matrix<T>& A);

}  // namespace krait::detail
