#pragma once

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Collective. One entry for each block of a matrix that has any: the sum of their magnitudes.
template <class T>
GhostedCsr<T> node_matrix(const GhostedCsr<T>& A);

}  // namespace krait::detail::KRAIT_BACKEND
