// Vector CSR (Bell and Garland, 2009), with a power of two of lanes for each row.
#pragma once

#include <algorithm>
#include <string>

#include "kernels/cuda/row_kernels.hpp"
#include "kernels/structure.hpp"

namespace krait::detail::cuda {

// Neighbouring lanes of a warp that work on one row together, so that their loads are contiguous.
class Team {
 public:
  __device__ explicit Team(int size)
      : size_(size), member_(lane() & (size - 1)), lanes_(whole_warp >> (warp_size - size) << (lane() - member_)) {}

  __device__ int size() const { return size_; }
  __device__ int member() const { return member_; }
  __device__ bool leads() const { return member_ == 0; }

  // All members call these.
  __device__ void wait() const { __syncwarp(lanes_); }
  __device__ int from(int member, int value) const { return __shfl_sync(lanes_, value, member, size_); }

  template <class Visit>
  __device__ void each(Offset begin, Offset end, Visit visit) const {
#pragma unroll 4
    for (Offset k = begin + member_; k < end; k += size_) visit(k);
  }

  // Every member gets the total.
  template <class Terms, class Term>
  __device__ Terms sum(Offset begin, Offset end, Term term) const {
    Terms total{};
    each(begin, end, [&](Offset k) { total += term(k); });
    return add_up(total);
  }

  template <class Terms>
  __device__ Terms add_up(Terms total) const {
    for (int distance = size_ / 2; distance > 0; distance /= 2) {
      total += shuffled(total, [&](int word) { return __shfl_xor_sync(lanes_, word, distance); });
    }
    return total;
  }

 private:
  int size_;
  int member_;
  unsigned lanes_;
};

// The logarithm of a team's size. A member takes about four entries, or fewer if the GPU would otherwise stand idle.
inline int team_shift(const BlockView& A) {
  constexpr std::int64_t threads_to_fill_a_gpu = 1 << 17;
  const std::int64_t mean = A.entries / std::max(A.rows, 1);
  int shift = 0;
  for (; (1 << shift) < warp_size && (std::int64_t{A.rows} << (shift + 1)) <= most_local_items; ++shift) {
    const bool has_room = (std::int64_t{A.rows} << shift) < threads_to_fill_a_gpu;
    if (mean >> shift < (has_room ? 2 : 8) && A.longest_row >> shift < 1024) break;
  }
  return shift;
}

// The source of the rows of A x, from the CSR arrays.
template <class T>
struct TeamRows {
  CsrView<T> A;
  const T* x;

  __device__ T operator()(const Team& team, Local row) const {
    return team.sum<T>(A.offsets[row], A.offsets[row + 1], [&](Offset k) { return A.values[k] * x[A.columns[k]]; });
  }
};

template <class T>
TeamRows<T> csr_rows(const CsrView<T>& A, const T* x) {
  return {A, x};
}

template <class T>
struct TeamFormat : CsrInPlace<T> {
  using CsrInPlace<T>::CsrInPlace;
  static constexpr Format format = Format::teams;
  static std::string name() { return "CSR, by teams"; }

  template <class Use>
  static void with_rows(const CsrView<T>& A, const T* x, T* /*scratch*/, const Use& use) {
    use(csr_rows(A, x));
  }
};

template <class Terms, class F>
struct TeamItem {
  int shift;
  F f;

  __device__ Terms operator()(Local item) const { return f(Team(1 << shift), item >> shift); }
};

template <class Terms, class T, class Each>
struct FusedTeamRow {
  TeamRows<T> source;
  Each each;

  __device__ Terms operator()(const Team& team, Local row) const {
    const T value = source(team, row);
    if (!team.leads()) return Terms();
    return each(row, value);
  }
};

// Calls f(team, i) for each of `count` items, with teams of 2^shift.
template <class F>
void for_each_team(Executor& exec, Local count, int shift, F f) {
  exec.for_each(count << shift, TeamItem<void, F>{shift, f});
}

// Calls f(team, row) for every row.
template <class F>
void for_each_team(Executor& exec, const BlockView& A, F f) {
  for_each_team(exec, A.rows, team_shift(A), f);
}

template <class T, class Each>
void for_each_row(Executor& exec, const TeamRows<T>& source, Each each) {
  for_each_team(exec, source.A, FusedTeamRow<void, T, Each>{source, each});
}

template <class Terms, class T, class Each, class Then>
void sum_rows(Executor& exec, const TeamRows<T>& source, Each each, Then then, PartialSum<Terms> partial = {}) {
  const int shift = team_shift(source.A);
  using Fused = FusedTeamRow<Terms, T, Each>;
  exec.sum<Terms>(source.A.rows << shift, TeamItem<Terms, Fused>{shift, {source, each}}, then, partial);
}

}  // namespace krait::detail::cuda
