// Filters a matrix's entries. A warp walks a few neighbouring rows as one range, so its loads and stores are
// contiguous.
#pragma once

#include "kernels/csr.hpp"
#include "kernels/cuda/concatenation.hpp"

namespace krait::detail::cuda {

// Gives each warp of a loop its rows: up to 32, but fewer if they are long or the GPU would stand idle.
class RowBatch {
 public:
  explicit RowBatch(const BlockView& A) : A_(A), rows_(warp_size) {
    const auto is_too_much = [&] {
      return std::int64_t{A.entries} * rows_ > std::int64_t{512} * A.rows || A.rows / rows_ < 4096;
    };
    while (rows_ > 1 && is_too_much() && std::int64_t{A.rows} * warp_size / (rows_ / 2) < most_local_items) rows_ /= 2;
  }

  Local items() const { return (A_.rows + rows_ - 1) / rows_ * warp_size; }

  __device__ Local first_row(Local item) const { return item / warp_size * rows_; }
  __device__ bool has_row(Local item) const { return lane() < rows_ && first_row(item) + lane() < A_.rows; }

  // Calls step(k, row, kept) on all lanes for each 32 entries, where `kept` has a bit for each lane whose entry is
  // kept.
  template <class Keep, class Step>
  __device__ void walk(Local item, Keep keep, Step step) const {
    const Local first = first_row(item);
    const Offset own_end = A_.offsets[min(first + min(lane() + 1, rows_), A_.rows)];
    const Offset end = __shfl_sync(whole_warp, own_end, warp_size - 1);
    for (Offset start = A_.offsets[first]; start < end; start += warp_size) {
      const Offset k = start + lane();
      const Local row = first + Concatenation::lane_past(own_end, k);
      step(k, row, __ballot_sync(whole_warp, k < end && keep(row, k)));
    }
  }

 private:
  BlockView A_;
  int rows_;
};

template <class Keep>
struct CountKept {
  RowBatch batch;
  const Offset* offsets;
  Keep keep;
  Offset* counts;

  __device__ void operator()(Local item) const {
    const Local own = batch.has_row(item) ? batch.first_row(item) + lane() : 0;
    const Offset begin = offsets[own], end = offsets[own + 1];
    Offset count = 0;
    batch.walk(item, keep, [&](Offset k, Local /*row*/, unsigned kept) {
      const Offset start = k - lane();
      count += __popc(kept & lanes_below(end - start) & ~lanes_below(begin - start));
    });
    if (batch.has_row(item)) counts[own] = count;
  }
};

template <class Keep, class Put>
struct PutKept {
  RowBatch batch;
  Keep keep;
  const Offset* offsets;
  Put put;

  __device__ void operator()(Local item) const {
    Offset to = offsets[batch.first_row(item)];
    batch.walk(item, keep, [&](Offset k, Local row, unsigned kept) {
      if (kept >> lane() & 1U) put(row, k, to + __popc(kept & lanes_below(lane())));
      to += __popc(kept);
    });
  }
};

// Counts each row's entries k for which keep(row, k) holds.
template <class Keep>
void count_kept(Executor& exec, const BlockView& A, Keep keep, Offset* counts) {
  const RowBatch batch(A);
  exec.for_each(batch.items(), CountKept<Keep>{batch, A.offsets, keep, counts});
}

// Calls put(row, k, place) for each of them, with places that rise from offsets[row].
template <class Keep, class Put>
void put_kept(Executor& exec, const BlockView& A, Keep keep, const Offset* offsets, Put put) {
  const RowBatch batch(A);
  exec.for_each(batch.items(), PutKept<Keep, Put>{batch, keep, offsets, put});
}

}  // namespace krait::detail::cuda
