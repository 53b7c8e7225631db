#pragma once

#include "linalg/algebra/joined.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Collective. One entry for each block of a matrix that has any: the sum of their magnitudes.
template <class T>
Joined<T> node_matrix(const Joined<T>& A);

}  // namespace krait::detail::KRAIT_BACKEND
