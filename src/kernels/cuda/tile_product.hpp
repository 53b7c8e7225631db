// The numeric phase of a product of tiles. A team sums three rows of C in shared memory. It takes A's tiles in turn,
// and spreads the matching rows of B over its members, so no two add to one sum at a time. C's columns are known
// already.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/cuda/team_kernels.hpp"
#include "kernels/spgemm.hpp"
#include "kernels/tiles.hpp"

namespace krait::detail::cuda {

struct TileTeams {
  int size;
  int for_a_row;  // One, or all of a block's. Then each takes a share of A's tiles.
  int window;     // The tiles of C that a team has room for. A longer row takes several passes.
};

// Adds the terms of A's tiles first, first + stride, ... in a row to the `count` tiles whose columns are listed.
template <class T>
__device__ void add_tiles(const Team& team, const CsrView<T>& A, const CsrView<T>& B, Local row, int first, int stride,
                          const Local* columns, int count, T* sums) {
  constexpr int batch = 2;  // Loads that are under way together.
  const Offset a_begin = A.offsets[row];
  const Local a_length = A.length(row), tiles = a_length / tile_size;
  for (Local done = first; done < tiles; done += stride * team.size()) {
    Offset my_begin = 0, my_length = 0;
    if (const Local mine = done + stride * team.member(); mine < tiles) {
      const Local named = A.columns[a_begin + mine * tile_size];
      my_begin = B.offsets[named], my_length = B.offsets[named + 1] - my_begin;
    }
    for (Local at = done, member = 0; at < tiles && member < team.size(); at += stride, ++member) {
      const Offset begin = team.from(member, my_begin), length = team.from(member, my_length);
      T a[tile_size][tile_size];
      for (int r = 0; r < tile_size; ++r) {
        for (int m = 0; m < tile_size; ++m) a[r][m] = A.values[a_begin + r * a_length + at * tile_size + m];
      }
      for (Local j = team.member(); j < length; j += batch * team.size()) {
        unsigned column[batch] = {};
        T b[batch][tile_size] = {};
#pragma unroll
        for (int u = 0; u < batch; ++u) {
          if (j + u * team.size() >= length) break;
          column[u] = B.columns[begin + j + u * team.size()];
          for (int m = 0; m < tile_size; ++m) b[u][m] = B.values[begin + m * length + j + u * team.size()];
        }
        int place[batch] = {};
        for (int left = count; left > 1; left -= left / 2) {
#pragma unroll
          for (int u = 0; u < batch; ++u) place[u] += columns[place[u] + left / 2] <= column[u] ? left / 2 : 0;
        }
#pragma unroll
        for (int u = 0; u < batch; ++u) {
          const unsigned within = column[u] - columns[place[u]];
          if (j + u * team.size() >= length || within >= tile_size) continue;
          T* sum = sums + place[u] * tile_size + within;
          for (int r = 0; r < tile_size; ++r)
            sum[r * count * tile_size] += a[r][0] * b[u][0] + a[r][1] * b[u][1] + a[r][2] * b[u][2];
        }
      }
      team.wait();
    }
  }
}

template <class T>
__global__ void __launch_bounds__(block_size)
    tile_kernel(const int* gate, TileTeams teams, CsrView<T> A, CsrView<T> B, BlockView tiles, ProductTarget<T> C) {
  extern __shared__ __align__(16) std::byte shared_tiles[];
  if (!pass_gate(gate)) return;
  const Team team(teams.size);
  const int own = threadIdx.x / teams.size, in_block = blockDim.x / teams.size, share = own % teams.for_a_row;
  const Local group = (blockIdx.x * in_block + own) / teams.for_a_row;
  if (group >= tiles.rows) return;
  const int room = teams.window * tile_entries;
  T* sums = reinterpret_cast<T*>(shared_tiles) + own * room;
  Local* columns = reinterpret_cast<Local*>(sums + (in_block - own) * room) + own * teams.window;
  const auto wait_for_row = [&] { teams.for_a_row > 1 ? __syncthreads() : team.wait(); };
  const Offset begin = C.offsets[group * tile_size];
  const Local length = tiles.length(group);
  for (Local done = 0; done < length; done += teams.window) {
    const int count = min(teams.window, length - done), width = count * tile_size;
    team.each(0, count, [&](int at) { columns[at] = tiles.columns[tiles.offsets[group] + done + at] * tile_size; });
    team.each(0, count * tile_entries, [&](int at) { sums[at] = T{}; });
    team.wait();
    add_tiles(team, A, B, group * tile_size, share, teams.for_a_row, columns, count, sums);
    wait_for_row();
    const T* first_sums = sums - share * room;
    for (int at = share * teams.size + team.member(); at < width; at += teams.for_a_row * teams.size) {
      for (int r = 0; r < tile_size; ++r) {
        T total = first_sums[r * width + at];
        for (int other = 1; other < teams.for_a_row; ++other) total += first_sums[other * room + r * width + at];
        const Offset place = begin + (r * length + done) * tile_size + at;
        C.columns[place] = columns[at / tile_size] + at % tile_size;
        C.values[place] = total;
      }
    }
    wait_for_row();
  }
}

template <class T>
void fill_tiles(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const BlockView& tiles,
                const ProductTarget<T>& C) {
  constexpr int most_shared_bytes = 48 << 10, tile_bytes = tile_entries * sizeof(T) + sizeof(Local);
  constexpr Local rows_to_fill_a_gpu = 2000;
  if (tiles.entries == 0) return;
  TileTeams teams{std::clamp<int>(std::bit_ceil(unsigned(B.entries / B.rows)), 4, warp_size), 1,
                  std::min(tiles.longest_row, int(1.5 * tiles.entries / tiles.rows) + 1)};
  const bool shares_rows = tiles.rows < rows_to_fill_a_gpu;
  if (shares_rows) teams.size = warp_size, teams.window = tiles.longest_row;
  int threads = shares_rows ? block_size : 2 * warp_size;
  const auto bytes = [&] { return std::int64_t{threads / teams.size} * teams.window * tile_bytes; };
  while (bytes() > most_shared_bytes && threads > 2 * warp_size) threads /= 2;
  while (bytes() > most_shared_bytes && teams.size < warp_size) teams.size *= 2;
  teams.window = std::min(teams.window, most_shared_bytes / (threads / teams.size * tile_bytes));
  if (shares_rows) teams.for_a_row = threads / teams.size;
  const int rows_a_block = threads / teams.size / teams.for_a_row;
  exec.launch_with_shared(tile_kernel<T>, (tiles.rows - 1) / rows_a_block + 1, threads, bytes(), teams, A, B, tiles, C);
}

}  // namespace krait::detail::cuda
