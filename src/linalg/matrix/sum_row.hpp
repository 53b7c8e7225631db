#pragma once

#include "linalg/assembly/pattern.hpp"
#include "team_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Adds term(place, column) over both blocks of a row.
template <class Terms, class Term>
KRAIT_KERNEL_INLINE Terms sum_row(const Team& team, const PatternView& A, Local row, const Term& term) {
  Terms total = team.sum<Terms>(A.local.offsets[row], A.local.offsets[row + 1],
                                [&](Offset k) { return term(k, A.local.columns[k]); });
  if (const Local at = A.remote_row(row); at >= 0) {
    total += team.sum<Terms>(A.remote.offsets[at], A.remote.offsets[at + 1],
                             [&](Offset k) { return term(A.local.entries + k, ~A.remote.columns[k]); });
  }
  return total;
}

}  // namespace krait::detail::KRAIT_BACKEND
