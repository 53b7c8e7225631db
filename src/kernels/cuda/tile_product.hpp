// The numeric phase of a product of tiles. A team sums three rows of C in shared memory. It takes A's tiles in turn,
// and each member takes one tile of the matching row of B, so no two add to one sum at a time. C's columns are known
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

template <class T>
struct TilePair {
  T a[tile_size][tile_size], b[tile_size][tile_size];
  Local column;  // Of b; negative if this member has none.
};

// Steps a team through A's tiles first, first + stride, ... in a row, and through the matching rows of B.
template <class T>
class TileCursor {
 public:
  __device__ TileCursor(const Team& team, const CsrView<T>& A, const CsrView<T>& B, Local row, int first, int stride)
      : team_(team),
        A_(A),
        B_(B),
        a_begin_(A.offsets[row]),
        a_length_(A.length(row)),
        stride_(stride * tile_size),
        at_((first - stride) * tile_size),
        member_(team.size() - 1) {}

  // Returns false at the end.
  __device__ bool load_next(TilePair<T>& pair) {
    if ((done_ += team_.size() * tile_size) >= length_ && !next_row()) return false;
    const Local j = done_ + team_.member() * tile_size;
    pair.column = j < length_ ? B_.columns[begin_ + j] : -1;
    for (int r = 0; r < tile_size && j < length_; ++r) {
      for (int c = 0; c < tile_size; ++c) {
        pair.a[r][c] = A_.values[a_begin_ + r * a_length_ + at_ + c];
        pair.b[r][c] = B_.values[begin_ + r * length_ + j + c];
      }
    }
    return true;
  }

 private:
  // Each member looks up one of the coming rows.
  __device__ bool next_row() {
    if ((at_ += stride_) >= a_length_) return false;
    if (++member_ == team_.size()) {
      member_ = 0;
      const Local named = A_.columns[a_begin_ + min(at_ + stride_ * team_.member(), a_length_ - tile_size)];
      my_begin_ = B_.offsets[named], my_length_ = B_.length(named);
    }
    begin_ = team_.from(member_, my_begin_), length_ = team_.from(member_, my_length_), done_ = 0;
    return true;
  }

  const Team& team_;
  const CsrView<T>&A_, &B_;
  Offset a_begin_;
  Local a_length_, stride_, at_, member_;
  Offset my_begin_ = 0, begin_ = 0;  // Of the row of B that this member has looked up, and of the one at hand.
  Local my_length_ = 0, length_ = 0, done_ = 0;
};

// Adds a b to its sum, if that is among the `count` tiles whose columns are listed.
template <class T>
__device__ void add_tile(const TilePair<T>& pair, const Local* columns, int count, T* sums) {
  int place = 0;
  for (int left = count; left > 1; left -= left / 2) place += columns[place + left / 2] <= pair.column ? left / 2 : 0;
  if (columns[place] != pair.column) return;
  T* sum = sums + place * tile_entries;
  T total[tile_entries];
  for (int at = 0; at < tile_entries; ++at) total[at] = sum[at];
  for (int r = 0; r < tile_size; ++r) {
    for (int c = 0; c < tile_size; ++c) {
      for (int m = 0; m < tile_size; ++m) total[r * tile_size + c] += pair.a[r][m] * pair.b[m][c];
    }
  }
  for (int at = 0; at < tile_entries; ++at) sum[at] = total[at];
}

// Long rows of sums leave room for few warps. So each loads its next tiles while it adds, into two pairs by turns.
template <class T>
__device__ void add_tiles(const Team& team, TileCursor<T> cursor, const Local* columns, int count, T* sums) {
  TilePair<T> one, other;
  for (bool goes_on = cursor.load_next(one); goes_on;) {
    goes_on = cursor.load_next(other);
    add_tile(one, columns, count, sums), team.wait();
    if (!goes_on) break;
    goes_on = cursor.load_next(one);
    add_tile(other, columns, count, sums), team.wait();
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
    add_tiles(team, {team, A, B, group * tile_size, share, teams.for_a_row}, columns, count, sums);
    wait_for_row();
    const T* first_sums = sums - share * room;
    for (int at = share * teams.size + team.member(); at < width; at += teams.for_a_row * teams.size) {
      for (int r = 0; r < tile_size; ++r) {
        const int cell = at / tile_size * tile_entries + r * tile_size + at % tile_size;
        T total = first_sums[cell];
        for (int other = 1; other < teams.for_a_row; ++other) total += first_sums[other * room + cell];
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
  TileTeams teams{std::clamp<int>(std::bit_ceil(unsigned(B.entries / B.rows / tile_size)), 4, warp_size), 1,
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
