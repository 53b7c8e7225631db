#pragma once

#include "executor.hpp"
#include "kernels/csr.hpp"

namespace krait::detail::cuda {

// Writes the transpose's offsets and columns, and for each of its entries the index of that entry in A.
void transpose_block(Executor& exec, const BlockView& A, Offset* offsets, Local* columns, Offset* sources);

}  // namespace krait::detail::cuda
