// A stable radix sort of the entries by their columns alone.
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "exec/cuda/workspace.hpp"
#include "kernels/cuda/team_kernels.hpp"
#include "kernels/cuda/transpose_kernels.hpp"

namespace krait::detail::cuda {

void transpose_block(Executor& exec, const BlockView& A, Offset* offsets, Local* columns, Offset* sources) {
  constexpr const char* purpose = "a transpose";
  const Buffer<Local> sorted_columns(exec, A.entries, purpose), rows_of_entries(exec, A.entries, purpose);
  Local *sorted = sorted_columns.data(), *row_of = rows_of_entries.data();
  Offset* places = columns;  // Until the sort has read them.
  for_each_team(
      exec, A, KRAIT_LAMBDA(const Team& team, Local row) {
        team.each(A.offsets[row], A.offsets[row + 1], [&](Offset k) { places[k] = k, row_of[k] = row; });
      });
  const int bits = std::max<int>(1, std::bit_width(unsigned(std::max(A.cols - 1, 0))));
  if (A.entries > 0) {
    with_workspace(exec, purpose, [&](void* workspace, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(workspace, bytes, reinterpret_cast<const unsigned*>(A.columns),
                                             reinterpret_cast<unsigned*>(sorted), places, sources, A.entries, 0, bits,
                                             exec.stream());
    });
  }
  exec.for_each(
      A.entries, KRAIT_LAMBDA(Offset at) { columns[at] = row_of[sources[at]]; });
  exec.for_each(
      A.cols + 1, KRAIT_LAMBDA(Local column) { offsets[column] = first_at_least(sorted, 0, A.entries, column); });
}

}  // namespace krait::detail::cuda
