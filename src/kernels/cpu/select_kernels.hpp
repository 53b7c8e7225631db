// Filters a matrix's entries.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "executor.hpp"
#include "kernels/csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Counts each row's entries k for which keep(row, k) holds.
template <class Keep>
void count_kept(Executor& exec, const BlockView& A, Keep keep, Offset* counts) {
  exec.for_each(A.rows, [=](Local row) {
    Offset count = 0;
    for (Offset k = A.offsets[row], end = A.offsets[row + 1]; k < end; ++k) count += keep(row, k) ? 1 : 0;
    counts[row] = count;
  });
}

// Calls put(row, k, place) for each of them, with places that rise from offsets[row].
template <class Keep, class Put>
void put_kept(Executor& exec, const BlockView& A, Keep keep, const Offset* offsets, Put put) {
  exec.for_each(A.rows, [=](Local row) {
    // They are marked first, which takes no branch on keep().
    for (Offset first = A.offsets[row], end = A.offsets[row + 1], to = offsets[row]; first < end; first += 64) {
      std::uint64_t kept = 0;
      for (int at = 0; at < std::min(64, end - first); ++at) kept |= std::uint64_t{keep(row, first + at)} << at;
      for (; kept != 0; kept &= kept - 1) put(row, first + std::countr_zero(kept), to++);
    }
  });
}

}  // namespace krait::detail::KRAIT_BACKEND
