#pragma once

#include "solvers/factor/host_matrix.hpp"

namespace krait::detail {

// Symbolic ILU(levels): the pattern of the factors, with a full diagonal. A's values are positions in the matrix; its
// entries keep them, and fill gets -1. With `is_symmetric`, it starts from the pattern of A + A^T.
HostMatrix<Offset> with_fill(const HostMatrix<Offset>& A, int levels, bool is_symmetric);

}  // namespace krait::detail
