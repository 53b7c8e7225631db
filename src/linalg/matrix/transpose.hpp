// All are collective, for a matrix that is assembled.
#pragma once

#include <memory>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

template <class T>
Entries<T> transposed(const Entries<T>& A);

// A's cached transpose, kept up to date. With it, A^T x needs no atomic additions, and is reproducible bit for bit.
template <class T>
Matrix<T>& cached_transpose(Matrix<T>& A);

// The same, with A's hints. Its null vectors are left out, since they are not those of its transpose.
template <class T>
std::shared_ptr<Matrix<T>> transpose_with_hints(Matrix<T>& A);

}  // namespace krait::detail
