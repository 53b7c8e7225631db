// Hash-table SpGEMM: each row of the product gets a team of a warp's lanes and a table of its own.
//
// A team takes the entries of A's row in turn, and spreads the matching row of B over its members. So no two members
// add to one sum at a time: no floating-point atomic is needed, and the order of additions is fixed. Tables are sized
// for the typical row; rows that overflow are retried with larger ones, at last in global memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "executor.hpp"
#include "kernels/spgemm.hpp"

namespace krait::detail::cuda {

// The rows that one launch takes, with tables of one size.
struct Round {
  const Local* rows;  // Null for all.
  Local count;
  int team_size;
  int slots;
  std::byte* global_tables;  // Null if they fit into shared memory.
  Local* left_over;          // The number of rows to retry, and then those rows.

  __device__ void leave(Local row) const { left_over[1 + atomic_increment(left_over[0])] = row; }
};

// A team's table. All teams of a warp stay in step, so a call that loops is made by the whole warp.
template <class Sum, bool has_sums>
class RowTable {
 public:
  static constexpr Local vacant = std::numeric_limits<Local>::max();
  static constexpr std::size_t slot_bytes = sizeof(Local) + (has_sums ? sizeof(Sum) : 0);

  __device__ RowTable(std::byte* block, const Round& round)
      : size_(round.team_size), member_(threadIdx.x & (size_ - 1)), slots_(round.slots) {
    shift_ = __clz(slots_) + 1;
    const std::size_t teams = blockDim.x / size_, first = std::size_t(threadIdx.x / size_) * slots_;
    sums_ = reinterpret_cast<Sum*>(block) + first;
    keys_ = reinterpret_cast<Local*>(block + (has_sums ? teams * slots_ * sizeof(Sum) : 0)) + first;
  }

  __device__ void clear() {
    __syncwarp();
    for (int slot = member_; slot < slots_; slot += size_) keys_[slot] = vacant;
    __syncwarp();
  }

  // Returns 1 if the column is new, and else 0. While counting, a table that is too full sets has_overflowed.
  __device__ int add(Local column, Sum term) {
    constexpr int most_probes_in_counting = 64;
    int slot = unsigned(column) * 0x9e3779b1U >> shift_;
    for (int probe = 0; has_sums || probe < most_probes_in_counting; ++probe, slot = (slot + 1) & (slots_ - 1)) {
      Local key = *static_cast<volatile Local*>(keys_ + slot);
      if (key == vacant) key = atomicCAS(keys_ + slot, vacant, column);
      if (key != vacant && key != column) continue;
      if (has_sums && key != vacant) term += sums_[slot];
      if (has_sums) sums_[slot] = term;
      return key == vacant ? 1 : 0;
    }
    has_overflowed = true;
    return 0;
  }

  template <class T>
  __device__ void write(const ProductTarget<T>& C, Offset place, Local length) {
    move_to_front();
    if (C.order == ColumnOrder::rising) sort(length);
    for (int at = member_; at < length; at += size_) C.put(place + at, length, keys_[at], sums_[at]);
  }

  bool has_overflowed = false;

 private:
  __device__ void move_to_front() {
    const unsigned team = whole_warp >> (warp_size - size_) << (lane() - member_);
    for (int slot = member_, to = 0; slot < slots_; slot += size_) {
      const Local key = keys_[slot];
      const Sum sum = key == vacant ? Sum{} : sums_[slot];
      keys_[slot] = vacant;
      __syncwarp();
      const unsigned taken = __ballot_sync(whole_warp, key != vacant) & team;
      const int place = to + __popc(taken & ((1U << lane()) - 1));
      if (key != vacant) keys_[place] = key, sums_[place] = sum;
      to += __popc(taken);
    }
    __syncwarp();
  }

  // Batcher's bitonic network. Vacant slots sort to the end.
  __device__ void sort(Local length) {
    int span = 1;
    while (__any_sync(whole_warp, span < length)) span *= 2;
    for (int run = 2; run <= span; run *= 2) {
      for (int step = run / 2; step > 0; step /= 2) {
        for (int pair = member_; pair < span / 2; pair += size_) {
          const int low = 2 * pair - (pair & (step - 1)), high = low + step;
          const Local low_key = keys_[low], high_key = keys_[high];
          if ((low_key > high_key) != ((low & run) == 0) || low_key == high_key) continue;
          const Sum sum = sums_[low];
          keys_[low] = high_key, sums_[low] = sums_[high];
          keys_[high] = low_key, sums_[high] = sum;
        }
        __syncwarp();
      }
    }
  }

  int size_, member_, slots_, shift_;
  Sum* sums_;
  Local* keys_;
};

// Adds the terms of the row of A that has `length` entries from `begin` on. Returns the number of columns that this
// member was the first to add.
template <class T, int tile, bool has_sums>
__device__ int gather_row(RowTable<Sums<T, tile>, has_sums>& table, const CsrView<T>& A, const CsrView<T>& B,
                          Offset begin, Local length, int size) {
  constexpr int batch = tile == 1 ? 4 : 1;  // Rows of B whose loads are under way together.
  const int member = threadIdx.x & (size - 1), tiles = length / tile;
  int added = 0;
  for (int done = 0; __any_sync(whole_warp, done < tiles); done += size) {
    Offset my_begin = 0, my_end = 0;
    if (done + member < tiles) {
      const Local named = A.columns[begin + (done + member) * tile];
      my_begin = B.offsets[named], my_end = B.offsets[named + 1];
    }
    for (int first = 0; first < size && __any_sync(whole_warp, done + first < tiles); first += batch) {
      Offset from[batch] = {}, to[batch] = {};
      Local columns[batch] = {};
      Sums<T, tile> values[batch];
      Tile<T, tile> factors[batch];
      const auto load = [&](int u, Offset j) {
        if (j >= to[u]) return;
        columns[u] = B.columns[j];
        if (has_sums) values[u] = values_from<tile>(B.values + j, to[u] - from[u]);
      };
#pragma unroll
      for (int u = 0; u < batch; ++u) {
        from[u] = __shfl_sync(whole_warp, my_begin, first + u, size);
        to[u] = __shfl_sync(whole_warp, my_end, first + u, size);
        load(u, from[u] + member);
        if (has_sums && from[u] < to[u]) factors[u] = {A.values + begin + (done + first + u) * tile, length};
      }
#pragma unroll
      for (int u = 0; u < batch; ++u) {
        for (Offset j = from[u] + member; j < to[u] && !table.has_overflowed; j += size) {
          const Local column = columns[u];
          const Sums<T, tile> term = factors[u] * values[u];
          load(u, j + size);
          added += table.add(column, term);
        }
        if (has_sums) __syncwarp();
      }
    }
  }
  return added;
}

// Without sums this is the symbolic phase, which writes each row's length.
template <class T, int tile, bool has_sums, bool in_shared_memory>
__global__ void product_kernel(const int* gate, Round round, CsrView<T> A, CsrView<T> B, ProductTarget<T> C,
                               Offset* lengths) {
  extern __shared__ __align__(16) std::byte shared_tables[];
  if (!pass_gate(gate)) return;
  using Table = RowTable<Sums<T, tile>, has_sums>;
  const int size = round.team_size, teams = blockDim.x / size;
  const bool leads = (threadIdx.x & (size - 1)) == 0;
  Table table(in_shared_memory ? shared_tables : round.global_tables + Table::slot_bytes * round.slots * blockIdx.x,
              round);
  for (std::int64_t first = blockIdx.x * teams; first < round.count; first += gridDim.x * teams) {
    const Local at = first + threadIdx.x / size;
    bool takes_row = at < round.count;
    const Local row = !takes_row ? 0 : round.rows ? round.rows[at] : at * tile;
    const Offset place = has_sums ? C.offsets[row] : 0, length = has_sums ? C.offsets[row + 1] - place : 0;
    if (takes_row && length > round.slots / 4 * 3) {
      if (leads) round.leave(row);
      takes_row = false;
    }
    table.clear();
    int added = gather_row(table, A, B, A.offsets[row], takes_row ? A.length(row) : 0, size);
    if constexpr (has_sums) {
      table.write(C, place, takes_row ? length : 0);
    } else {
      int overflows = table.has_overflowed ? 1 : 0;
      table.has_overflowed = false;
      for (int distance = size / 2; distance > 0; distance /= 2) {
        added += __shfl_xor_sync(whole_warp, added, distance);
        overflows += __shfl_xor_sync(whole_warp, overflows, distance);
      }
      if (takes_row && leads) lengths[row] = added;
      if (takes_row && leads && overflows > 0) round.leave(row);
    }
  }
}

template <class T, int tile, bool has_sums>
void run_rounds(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const ProductTarget<T>& C, Offset* lengths,
                double wanted_slots) {
  constexpr std::size_t slot_bytes = RowTable<Sums<T, tile>, has_sums>::slot_bytes;
  constexpr std::size_t most_shared_bytes = 48 << 10, most_global_bytes = 256 << 20;
  constexpr std::size_t most_bytes_a_thread = 256;  // More would leave too few warps to hide the loads.
  constexpr int most_slots = 1 << 30;
  if (A.rows == 0) return;
  const auto b_length = static_cast<unsigned>(0.75 * B.entries / std::max(B.rows, 1));
  Round round{nullptr, A.rows / tile, std::clamp<int>(std::bit_ceil(b_length), 4, warp_size),
              int(std::bit_ceil(unsigned(std::clamp<double>(wanted_slots, 16, most_slots))))};
  Buffer<Local> taken_up;
  while (true) {
    const std::size_t table_bytes = slot_bytes * round.slots;
    while (round.team_size < warp_size && table_bytes > most_bytes_a_thread * round.team_size) round.team_size *= 2;
    round.slots = std::max(round.slots, round.team_size);
    int threads = 128;
    const auto block_bytes = [&] { return slot_bytes * round.slots * (threads / round.team_size); };
    while (threads > warp_size && block_bytes() > most_shared_bytes) threads /= 2;

    const bool may_overflow = !has_sums || C.longest_row > round.slots / 4 * 3;
    Buffer<Local> left_over(exec, may_overflow ? round.count + 1 : 0, "a matrix product");
    round.left_over = left_over.data();
    if (may_overflow) exec.zero(round.left_over, sizeof(Local));
    int blocks = (round.count - 1) / (threads / round.team_size) + 1;
    if (block_bytes() <= most_shared_bytes) {
      exec.launch_with_shared(product_kernel<T, tile, has_sums, true>, blocks, threads, block_bytes(), round, A, B, C,
                              lengths);
    } else {
      blocks = int(std::clamp<std::size_t>(most_global_bytes / table_bytes, 1, blocks));
      Buffer<std::byte> tables(exec, table_bytes * blocks, "a matrix product");
      if (has_sums) tables.zero();  // Sorting moves the sums of vacant slots too.
      round.global_tables = tables.data();
      exec.launch(product_kernel<T, tile, has_sums, false>, blocks, threads, round, A, B, C, lengths);
    }
    round.count = may_overflow ? exec.read(round.left_over) : 0;
    if (round.count == 0) return;
    if (round.slots == most_slots) throw Error("a row of a matrix product is too long for the GPU's tables");
    taken_up = std::move(left_over);
    round.rows = taken_up.data() + 1;
    round.slots = int(std::min<std::int64_t>(std::int64_t{round.slots} * 4, most_slots));
  }
}

inline void count_product(Executor& exec, const BlockView& A, const BlockView& B, Offset* lengths, int sparseness) {
  // In multigrid's products, a row of t terms has about 2 sqrt(t) columns.
  const double terms = double(sparseness) * A.entries / std::max(A.rows, 1) * B.entries / std::max(B.rows, 1);
  run_rounds<float, 1, false>(exec, {A, nullptr}, {B, nullptr}, {}, lengths,
                              std::min({2 * terms, 5 * std::sqrt(terms), 2.0 * B.cols}));
}

template <int tile, class T>
void fill_product(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const ProductTarget<T>& C) {
  run_rounds<T, tile, true>(exec, A, B, C, nullptr,
                            std::min(2.0 * C.entries / std::max(A.rows, 1), 4.0 / 3 * C.longest_row + 4));
}

}  // namespace krait::detail::cuda
