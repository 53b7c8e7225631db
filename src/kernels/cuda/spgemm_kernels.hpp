// Hash-table SpGEMM (Nagasaka, Nukada and Matsuoka, 2017), with one term for each lane, however short B's rows are.
//
// A warp takes a few rows of the product. Tables are sized for the typical row; rows that overflow are retried with
// larger ones, at last in global memory. A whole block shares a row that is long, or one of few.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/cuda/row_tables.hpp"
#include "kernels/cuda/tile_product.hpp"
#include "kernels/spgemm.hpp"

namespace krait::detail::cuda {

enum class Phase { count, list, fill };
enum class Sharers { warp, block, block_with_global_table };

constexpr int most_entries_for_a_warp = 2048;  // In a row of A.
constexpr int most_slots_for_a_warp = 512;
constexpr int most_slots_to_rank = 1024;

// The rows that one launch takes, with tables of one size.
struct Round {
  const Local* rows;  // Null for all.
  Local count;
  TableShape shape;
  std::byte* global_tables;
  Local* left_over;  // The number of rows to retry, and then those rows.

  __device__ void leave(Local row) const { left_over[1 + atomic_increment(left_over[0])] = row; }
};

// Enters the terms of the rows of A whose entries the lanes' ranges hold. `warp` is this one's place in its group.
template <Phase phase, class T>
__device__ void gather_terms(RowTables<T>& tables, const CsrView<T>& A, const CsrView<T>& B,
                             const Concatenation& entries, TableShape shape, int warp) {
  constexpr int batch = 2;  // Loads that are under way together.
  // The warps of a group take turns at A's entries if there are enough, and else at their terms.
  const bool shares_entries = 2 * entries.size() > shape.warps * warp_size;
  const int entry_turn = shares_entries ? warp : 0, entry_turns = shares_entries ? shape.warps : 1;
  const int term_turn = shares_entries ? 0 : warp, term_turns = shares_entries ? 1 : shape.warps;
  for (Local first = entry_turn * warp_size; first < entries.size(); first += entry_turns * warp_size) {
    if (phase == Phase::count && shape.rows == 1 && __any_sync(whole_warp, tables.has_overflowed(0))) return;
    const int row = shape.rows == 1 ? 0 : entries.owner(first + lane());
    const Offset k = entries.place(first + lane(), row);
    Offset begin = 0, length = 0;
    T factor{};
    if (first + lane() < entries.size()) {
      const Local named = A.columns[k];
      begin = B.offsets[named], length = B.offsets[named + 1] - begin;
      if (phase == Phase::fill) factor = A.values[k];
      if (phase == Phase::count && length > shape.slots()) tables.overflow(row), length = 0;
    }
    const Concatenation terms(begin, length);
    for (Local done = term_turn * batch * warp_size; done < terms.size(); done += term_turns * batch * warp_size) {
      int owners[batch] = {};
      Local columns[batch] = {};
      T values[batch] = {};
#pragma unroll
      for (int u = 0; u < batch; ++u) {
        if (done + u * warp_size >= terms.size()) break;
        const Local term = done + u * warp_size + lane();
        const Offset j = terms.place(term, owners[u] = terms.owner(term));
        columns[u] = term < terms.size() ? B.columns[j] : -1;
        if (phase == Phase::fill && term < terms.size()) values[u] = B.values[j];
      }
#pragma unroll
      for (int u = 0; u < batch; ++u) {
        if (done + u * warp_size >= terms.size()) break;
        const auto from_owner = [&](int word) { return __shfl_sync(whole_warp, word, owners[u]); };
        const int term_row = shape.rows == 1 ? 0 : from_owner(row);
        const int cell = columns[u] < 0 ? -1 : tables.template enter<phase == Phase::count>(term_row, columns[u]);
        if (phase == Phase::fill) tables.add(warp, cell, shuffled(factor, from_owner) * values[u]);
      }
    }
  }
}

// Batcher's bitonic network, by a whole block. Every exchange is upward, so the length need not be a power of two.
__device__ inline void sort_in_block(Local* keys, Local length) {
  for (unsigned run = 2; run / 2 < unsigned(length); run *= 2) {
    for (unsigned step = run / 2; step > 0; step /= 2) {
      __syncthreads();
      for (unsigned pair = threadIdx.x, low; (low = 2 * pair - (pair & (step - 1))) < unsigned(length);
           pair += blockDim.x) {
        const unsigned high = step == run / 2 ? low ^ (run - 1) : low + step;
        if (high >= unsigned(length)) continue;
        const Local low_key = keys[low], high_key = keys[high];
        if (low_key > high_key) keys[low] = high_key, keys[high] = low_key;
      }
    }
  }
  __syncthreads();
}

// `place` and `length` are those of row r in C, on lane r.
template <Phase phase, Sharers group, class T>
__device__ void write_rows(RowTables<T>& tables, const ProductTarget<T>& C, Offset place, Local length,
                           TableShape shape, int thread) {
  const bool ranks = C.order == ColumnOrder::rising && shape.slots() <= most_slots_to_rank;
  const bool sorts = group != Sharers::warp && C.order == ColumnOrder::rising && !ranks;
  for (int cell = thread; cell < shape.cells(); cell += shape.warps * warp_size) {
    const int row = cell >> shape.slot_bits;
    const Offset begin = __shfl_sync(whole_warp, place, row);
    const Local column = tables.column(cell);
    if (column == tables.vacant) continue;
    const Offset to = begin + (ranks ? tables.rank(row, column) : tables.count_one(row));
    C.columns[to] = column;
    if (phase == Phase::fill && !sorts) C.values[to] = tables.sum(cell);
  }
  if (!sorts) return;
  place = __shfl_sync(whole_warp, place, 0), length = __shfl_sync(whole_warp, length, 0);
  sort_in_block(C.columns + place, length);
  for (Offset to = place + thread; phase == Phase::fill && to < place + length; to += blockDim.x)
    C.values[to] = tables.sum(tables.template enter<false>(0, C.columns[to]));
}

template <class T, Phase phase, Sharers group>
__global__ void __launch_bounds__(block_size)
    product_kernel(const int* gate, Round round, CsrView<T> A, CsrView<T> B, ProductTarget<T> C, Offset* lengths) {
  extern __shared__ __align__(16) std::byte shared_tables[];
  if (!pass_gate(gate)) return;
  constexpr bool is_warp = group == Sharers::warp;
  const TableShape shape{is_warp ? round.shape.rows : 1, round.shape.slot_bits, is_warp ? 1 : round.shape.warps};
  const int thread = is_warp ? lane() : threadIdx.x, groups = is_warp ? blockDim.x / warp_size : 1;
  const std::int64_t own = std::int64_t{blockIdx.x} * groups + (is_warp ? warp() : 0);
  const std::size_t bytes = shape.bytes(phase == Phase::fill ? sizeof(T) : 0);
  RowTables<T> tables(group == Sharers::block_with_global_table ? round.global_tables + bytes * own
                                                                : shared_tables + (is_warp ? bytes * warp() : 0),
                      shape);
  const auto wait_for_group = [] { is_warp ? __syncwarp() : __syncthreads(); };
  for (std::int64_t first = own * shape.rows; first < round.count;
       first += std::int64_t{gridDim.x} * groups * shape.rows) {
    const bool has_row = lane() < shape.rows && first + lane() < round.count;
    const Local row = !has_row ? 0 : round.rows ? round.rows[first + lane()] : Local(first + lane());
    const Offset place = phase == Phase::count ? 0 : C.offsets[row];
    const Local length = phase == Phase::count ? 0 : C.offsets[row + 1] - place;
    bool fits = has_row && length <= shape.most_columns() && (!is_warp || A.length(row) <= most_entries_for_a_warp);
    tables.clear(thread, phase == Phase::fill);
    wait_for_group();
    gather_terms<phase>(tables, A, B, {A.offsets[row], fits ? A.length(row) : 0}, shape, thread / warp_size);
    wait_for_group();
    if constexpr (phase == Phase::count) {
      fits = fits && !tables.has_overflowed(lane());
      if (fits && thread < warp_size) lengths[row] = tables.count(lane());
    } else {
      write_rows<phase, group>(tables, C, place, fits ? length : 0, shape, thread);
    }
    if (has_row && !fits && thread < warp_size) round.leave(row);
    wait_for_group();
  }
}

// Chooses who takes a row, and how many rows at a time. `terms` is the number of a typical row.
template <Phase phase, class T>
void launch_round(Executor& exec, Round& round, double terms, const CsrView<T>& A, const CsrView<T>& B,
                  const ProductTarget<T>& C, Offset* lengths) {
  constexpr std::size_t sum_bytes = phase == Phase::fill ? sizeof(T) : 0;
  constexpr std::size_t most_shared_bytes = 48 << 10, most_global_bytes = 64 << 20;
  constexpr Local warps_to_fill_a_gpu = 4096;
  TableShape& shape = round.shape;
  shape.rows = 1;
  const bool has_long_rows = round.rows && A.longest_row > most_entries_for_a_warp;
  if (shape.slots() <= most_slots_for_a_warp && !has_long_rows && (round.count >= warps_to_fill_a_gpu || terms < 256)) {
    constexpr int warps = 4;
    const int cells = phase == Phase::fill ? 256 : 512;
    shape.warps = 1;
    while (shape.cells() < warp_size ||
           (shape.cells() < cells && shape.rows < warp_size && round.count / shape.rows > 2 * warps_to_fill_a_gpu))
      shape.rows *= 2;
    return exec.launch_with_shared(product_kernel<T, phase, Sharers::warp>,
                                   (round.count - 1) / (warps * shape.rows) + 1, warps * warp_size,
                                   warps * shape.bytes(sum_bytes), round, A, B, C, lengths);
  }
  shape.slot_bits = std::max(shape.slot_bits, 5);
  for (shape.warps = warps_per_block; shape.warps > 1; shape.warps /= 2) {
    if (shape.bytes(sum_bytes) > most_shared_bytes) continue;
    return exec.launch_with_shared(product_kernel<T, phase, Sharers::block>, round.count, shape.warps * warp_size,
                                   shape.bytes(sum_bytes), round, A, B, C, lengths);
  }
  shape.warps = warps_per_block;
  const int blocks = int(std::clamp<std::size_t>(most_global_bytes / shape.bytes(sum_bytes), 1, round.count));
  const Buffer<std::byte> tables(exec, shape.bytes(sum_bytes) * blocks, "a matrix product");
  round.global_tables = tables.data();
  exec.launch(product_kernel<T, phase, Sharers::block_with_global_table>, blocks, block_size, round, A, B, C, lengths);
}

inline double terms_of_a_row(const BlockView& A, const BlockView& B) {
  return double(A.entries) / std::max(A.rows, 1) * B.entries / std::max(B.rows, 1);
}

inline int slot_bits_for(double slots) { return std::bit_width(unsigned(std::clamp<double>(slots, 8, 1 << 26)) - 1); }

template <Phase phase, class T>
void run_rounds(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const ProductTarget<T>& C, Offset* lengths,
                double wanted_slots) {
  // A warp counts the terms of 32 entries in 32 bits.
  constexpr int most_slot_bits = 25;
  const int enough_bits =
      phase == Phase::count ? most_slot_bits : std::min(slot_bits_for(4.0 / 3 * C.longest_row + 4), most_slot_bits);
  Round round{nullptr, A.rows, {1, std::min(slot_bits_for(wanted_slots), enough_bits)}};
  Buffer<Local> taken_up;
  for (double terms = terms_of_a_row(A, B); round.count > 0; terms = std::max(4 * terms, 256.0)) {
    const bool may_leave_rows = round.shape.slot_bits < enough_bits || round.shape.slot_bits == most_slot_bits ||
                                (!round.rows && A.longest_row > most_entries_for_a_warp);
    Buffer<Local> left_over(exec, may_leave_rows ? round.count + 1 : 0, "a matrix product");
    round.left_over = left_over.data();
    if (may_leave_rows) exec.zero(round.left_over, sizeof(Local));
    launch_round<phase>(exec, round, terms, A, B, C, lengths);
    round.count = may_leave_rows ? exec.read(round.left_over) : 0;
    if (round.count > 0 && round.shape.slot_bits == most_slot_bits)
      throw Error("a row of a matrix product is too long for the GPU's tables");
    taken_up = std::move(left_over);
    round.rows = taken_up.data() + 1;
    round.shape.slot_bits = std::min(round.shape.slot_bits + 2, enough_bits);
  }
}

// In multigrid's products, a row of t terms has about 2 sqrt(t) columns.
inline void count_product(Executor& exec, const BlockView& A, const BlockView& B, Offset* lengths, int sparseness) {
  const double terms = sparseness * terms_of_a_row(A, B);
  run_rounds<Phase::count, float>(exec, {A, nullptr}, {B, nullptr}, {}, lengths,
                                  std::min({2 * terms, 5 * std::sqrt(terms), 2.0 * B.cols}));
}

// A second round would cost a small product more than tables that hold its longest row.
template <class T>
double slots_for(const BlockView& A, const ProductTarget<T>& C) {
  const double usual = 2.0 * C.entries / std::max(A.rows, 1);
  return C.entries < 1000000 ? 4 * usual : usual;
}

inline void list_product(Executor& exec, const BlockView& A, const BlockView& B, const ProductTarget<float>& C) {
  run_rounds<Phase::list, float>(exec, {A, nullptr}, {B, nullptr}, C, nullptr, slots_for(A, C));
}

template <class T>
void fill_product(Executor& exec, const CsrView<T>& A, const CsrView<T>& B, const ProductTarget<T>& C) {
  run_rounds<Phase::fill>(exec, A, B, C, nullptr, slots_for(A, C));
}

}  // namespace krait::detail::cuda
