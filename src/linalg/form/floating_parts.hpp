// The connected parts of a Hermitian matrix's graph in which every row sums to zero. A constant on any one of them is a
// null vector, as for a region that no boundary condition reaches.
#pragma once

#include <vector>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

constexpr Index anchored = -1;

// Collective, and on the host. For each of this rank's rows, the first row of its part; or `anchored`.
template <class T>
std::vector<Index> floating_parts(const Matrix<T>& A);

}  // namespace krait::detail
