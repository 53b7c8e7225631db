#pragma once

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Collective. Condenses a block matrix to one entry per nonzero block: the sum of the block's magnitudes.
template <class T>
GhostedCsr<T> node_matrix(const GhostedCsr<T>& A);

}  // namespace krait::detail::KRAIT_BACKEND
