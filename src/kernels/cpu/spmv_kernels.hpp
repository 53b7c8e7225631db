#pragma once

#include <variant>

#include "kernels/cpu/csr_rows.hpp"
#include "kernels/cpu/diagonal_rows.hpp"
#include "kernels/cpu/sliced_rows.hpp"
#include "kernels/tile_format.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The CPU's storage formats, in the order of preference; see local_spmv.hpp.
template <class T>
using Formats = std::variant<DiagonalFormat<T>, TileFormat<T>, Sliced<T>, CsrFormat<T>>;

}  // namespace krait::detail::KRAIT_BACKEND
