// L and U as two CSR matrices, so that each substitution reads only its own triangle. For portable sources.
#pragma once

#include "exec/buffer.hpp"
#include "kernels/factors.hpp"
#include "team_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

// One row of the forward and of the backward substitution. Both may work in place.
template <class T>
struct SplitView {
  CsrView<T> L, U;  // Without the diagonal.
  const T* inverse_pivots;

  KRAIT_KERNEL_INLINE void forward(const Team& team, Local row, const T* b, T* x) const {
    const T sum = times(team, L, row, x);
    if (team.leads()) x[row] = b[row] - sum;
  }

  KRAIT_KERNEL_INLINE void backward(const Team& team, Local row, T* x) const {
    const T sum = times(team, U, row, x);
    if (team.leads()) x[row] = (x[row] - sum) * inverse_pivots[row];
  }

  KRAIT_KERNEL_INLINE static T times(const Team& team, const CsrView<T>& A, Local row, const T* x) {
    return team.sum<T>(A.offsets[row], A.offsets[row + 1], [&](Offset k) { return A.values[k] * x[A.columns[k]]; });
  }
};

template <class T>
class SplitFactors {
 public:
  SplitFactors(Executor& exec, const BlockView& F)
      : exec_(exec),
        pattern_(F),
        offsets_(exec, 2 * std::size_t(F.rows + 1), purpose),
        columns_(exec, F.entries - F.rows, purpose),
        values_(exec, F.entries, purpose) {}

  // Takes the factors' values.
  void take(const FactorView<T>& F) {
    Offset *lower = offsets_.data(), *upper = lower + F.rows + 1;
    exec_.for_each(
        F.rows, KRAIT_LAMBDA(Local row) { lower[row] = F.diagonal[row] - F.offsets[row]; });
    const Offset below = below_ = exec_.counts_to_offsets(lower, F.rows);
    exec_.for_each(
        F.rows + 1, KRAIT_LAMBDA(Local row) { upper[row] = below + (F.offsets[row] - lower[row] - row); });
    Local* columns = columns_.data();
    T *values = values_.data(), *inverse_pivots = values + columns_.size();
    for_each_team(
        exec_, F, KRAIT_LAMBDA(const Team& team, Local row) {
          const Offset pivot = F.diagonal[row];
          if (team.leads()) inverse_pivots[row] = T{1} / F.values[pivot];
          team.each(F.offsets[row], F.offsets[row + 1], [&](Offset k) {
            if (k == pivot) return;
            const Offset to = k < pivot ? lower[row] + (k - F.offsets[row]) : upper[row] + (k - pivot - 1);
            columns[to] = F.columns[k];
            values[to] = F.values[k];
          });
        });
  }

  SplitView<T> view() const {
    const auto triangle = [&](Offset entries, const Offset* offsets) {
      return CsrView<T>{{pattern_.rows, pattern_.rows, entries, pattern_.longest_row, offsets, columns_.data()},
                        values_.data()};
    };
    return {triangle(below_, offsets_.data()),
            triangle(Offset(columns_.size()) - below_, offsets_.data() + pattern_.rows + 1),
            values_.data() + columns_.size()};
  }

 private:
  static constexpr const char* purpose = "incomplete factors";

  Executor& exec_;
  BlockView pattern_;
  Offset below_ = 0;
  Buffer<Offset> offsets_;
  Buffer<Local> columns_;
  Buffer<T> values_;
};

}  // namespace krait::detail::KRAIT_BACKEND
