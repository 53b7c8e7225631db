// The product with a matrix of tiles. A team takes three rows, and one entry of x serves all three.
#pragma once

#include "kernels/cuda/team_kernels.hpp"
#include "kernels/tile_format.hpp"

namespace krait::detail::cuda {

template <class Terms, class T, class Each>
struct FusedTileRows {
  TileRows<T> source;
  Each each;

  __device__ Terms operator()(const Team& team, Local group) const {
    const CsrView<T>& A = source.A;
    const Offset begin = A.offsets[group * tile_size], length = A.offsets[group * tile_size + 1] - begin;
    const Local* columns = source.columns + begin / tile_entries;
    const T* values = A.values + begin;
    constexpr int batch = 3;  // Entries whose loads are under way together.
    Sums<T, tile_size> sums;
    for (unsigned first = team.member(); first < unsigned(length); first += batch * team.size()) {
      Local column[batch];
      T entries[batch][tile_size] = {};
#pragma unroll
      for (int u = 0; u < batch; ++u) {
        const unsigned at = first + u * team.size();
        column[u] = at < unsigned(length) ? columns[at / tile_size] * tile_size + int(at % tile_size) : -1;
        for (int r = 0; r < tile_size && at < unsigned(length); ++r) entries[u][r] = values[r * length + at];
      }
#pragma unroll
      for (int u = 0; u < batch; ++u) {
        const T x = column[u] < 0 ? T{} : source.x[column[u]];
        for (int r = 0; r < tile_size; ++r) sums.terms[r] += entries[u][r] * x;
      }
    }
    sums = team.add_up(sums);
    const int member = team.member();
    if (member >= tile_size) return Terms();
    return each(group * tile_size + member, member == 0 ? sums[0] : member == 1 ? sums[1] : sums[2]);
  }
};

// A team has a member for each of the three rows, at least.
inline int tile_team_shift(const BlockView& A) {
  const Local groups = A.rows / tile_size, mean = A.entries / A.rows;
  int shift = 2;
  while ((1 << shift) < warp_size && mean >> shift >= (std::int64_t{groups} << shift < 1 << 17 ? 2 : 8) &&
         std::int64_t{groups} << (shift + 1) <= most_local_items)
    ++shift;
  return shift;
}

template <class T, class Each>
void for_each_row(Executor& exec, const TileRows<T>& source, Each each) {
  for_each_team(exec, source.rows / tile_size, tile_team_shift(source.A), FusedTileRows<void, T, Each>{source, each});
}

template <class Terms, class T, class Each, class Then>
void sum_rows(Executor& exec, const TileRows<T>& source, Each each, Then then, PartialSum<Terms> partial = {}) {
  const int shift = tile_team_shift(source.A);
  using Fused = FusedTileRows<Terms, T, Each>;
  exec.sum<Terms>(source.rows / tile_size << shift, TeamItem<Terms, Fused>{shift, {source, each}}, then, partial);
}

}  // namespace krait::detail::cuda
