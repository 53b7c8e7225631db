#pragma once

#include "executor.hpp"
#include "kernels/csr.hpp"

namespace krait::detail::cuda {

// Writes the transpose's offsets and columns, and where in A each of its entries stands.
void transpose_block(Executor& exec, const BlockView& A, Offset* offsets, Local* columns, Offset* sources);

}  // namespace krait::detail::cuda
