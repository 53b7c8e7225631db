#pragma once

#include "linalg/gather/gathered_layout.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// Collective. Whether the operator is a matrix on a front, of which each group's share fits one rank.
template <class T>
bool can_be_gathered(const LinearOperator<T>& A);

// Collective. The matrix on the drivers' GPUs, with its hints; null on the other ranks. A keeps the copy, so that only
// what has changed since the last call is moved.
template <class T>
std::shared_ptr<Matrix<T>> gathered(Matrix<T>& A);

}  // namespace krait::detail
