// Finds floating subdomains: connected components of a Hermitian matrix's graph in which every row sums to zero, as in
// a region with no Dirichlet condition. A constant on any one of them is a null vector.
#pragma once

#include <vector>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

constexpr Index anchored = -1;

// Collective; runs on the host. Labels each local row with its component's first row, or `anchored` if not floating.
template <class T>
std::vector<Index> floating_parts(const Matrix<T>& A);

}  // namespace krait::detail
