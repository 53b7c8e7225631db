#pragma once

#include <variant>

#include "kernels/cuda/cusparse_spmv.hpp"
#include "kernels/cuda/diagonal_rows.hpp"
#include "kernels/cuda/sliced.hpp"
#include "kernels/cuda/team_kernels.hpp"
#include "kernels/cuda/tile_rows.hpp"

namespace krait::detail::cuda {

// The GPU's storage formats, in the order of preference; see local_spmv.hpp.
template <class T>
using Formats = std::variant<DiagonalFormat<T>, TileFormat<T>, CusparseSpmv<T>, Sliced<T>, TeamFormat<T>>;

// As for_each_row and sum_rows, but they skip the rows that wait for a halo.
template <class Source, class T, class Each>
void for_each_ready_row(Executor& exec, const Source& source, Waiting<T> waiting, Each each) {
  for_each_row(exec, source, UnlessWaiting<void, T, Each>{waiting, each});
}

template <class Terms, class Source, class T, class Each, class Then>
void sum_ready_rows(Executor& exec, const Source& source, Waiting<T> waiting, Each each, Then then,
                    PartialSum<Terms> partial) {
  sum_rows<Terms>(exec, source, UnlessWaiting<Terms, T, Each>{waiting, each}, then, partial);
}

}  // namespace krait::detail::cuda
