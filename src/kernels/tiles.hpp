// Block CSR that reads the values of a CSR matrix in place. A matrix is made of tiles (dense square blocks) if each
// group of rows has the same columns, and these come in aligned runs. One column index then serves a whole tile.
#pragma once

#include <optional>

#include "exec/buffer.hpp"
#include "executor.hpp"
#include "kernels/csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// A node of a solid has three unknowns, and six rigid-body modes on coarse levels.
constexpr int tile_size = 3, tile_entries = tile_size * tile_size;

// The column of each tile, counted in tiles; or none, if A is not made of tiles of that size. The tiles of row r start
// at A.offsets[r] / size^2.
std::optional<Buffer<Local>> tile_columns(Executor& exec, const BlockView& A, int size);

}  // namespace krait::detail::KRAIT_BACKEND
