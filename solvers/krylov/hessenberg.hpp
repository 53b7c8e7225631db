#pragma once

#include <cstddef>

#include "exec/scalar.hpp"

namespace krait::detail {

// GMRES's least-squares problem: minimise |beta e1 - H y|, where the Hessenberg matrix H gains a column at each step.
// Givens rotations reduce H to a triangle. It lives in back-end memory, where one thread works on it.
template <class T>
class Hessenberg {
 public:
  using R = Real<T>;

  static std::size_t storage_size(std::size_t capacity) { return 4 * (capacity + 1) + capacity * (capacity + 1) / 2; }

  Hessenberg(T* storage, std::size_t capacity)
      : cosines_(storage),
        sines_(cosines_ + capacity + 1),
        rhs_(sines_ + capacity + 1),
        probe_(rhs_ + capacity + 1),
        triangle_(probe_ + capacity + 1) {}

  KRAIT_INLINE void restart(R beta) {
    columns_ = 0;
    rhs_[0] = beta;
  }

  KRAIT_INLINE int columns() const { return columns_; }
  KRAIT_INLINE R residual() const { return abs(rhs_[columns_]); }

  // Appends the column h[0], ..., h[columns()], `below`. Returns false instead if that would make the triangle singular
  // to within `noise`, the rounding error of H's entries: y would be huge and meaningless.
  KRAIT_INLINE bool append(const T* h, R below, R noise) {
    const int j = columns_;
    T* column = triangle_ + start_of(j);
    T carried = h[0];
    T overlap{};
    for (int i = 0; i < j; ++i) {
      const T cosine = cosines_[i], sine = sines_[i], next = h[i + 1], probe = probe_[i];
      const T entry = conj(cosine) * carried + sine * next;
      carried = cosine * next - sine * carried;
      overlap += conj(entry) * probe;
      column[i] = entry;
    }
    const R pivot = std::hypot(abs(carried), below);

    // A condition estimate: `probe` solves triangle^H probe = e, with the signs in e chosen to maximise its growth, so
    // 1 / |probe[j]| estimates the smallest singular value (Cline, Moler, Stewart and Wilkinson, 1979).
    const R growth = 1 + abs(overlap);
    if (pivot <= noise * growth) return false;
    probe_[j] = (overlap == T{} ? T{1} : -overlap / abs(overlap)) * (growth / pivot);

    const T cosine = carried / pivot, sine = below / pivot, g = rhs_[j];
    column[j] = pivot;
    cosines_[j] = cosine;
    sines_[j] = sine;
    rhs_[j] = conj(cosine) * g;
    rhs_[j + 1] = -sine * g;
    columns_ = j + 1;
    return true;
  }

  // Drops trailing columns that enlarge y so much that the added rounding error outweighs their reduction of the
  // residual. On a singular matrix, this keeps the solution from growing along the null space.
  KRAIT_INLINE void drop_harmful_columns(R noise) {
    int best = columns_;
    R best_residual = residual(), best_bound = residual();
    R residual_without = residual(), rounding_saved = 0;
    for (int j = columns_ - 1; j >= 0; --j) {
      residual_without = std::hypot(residual_without, abs(rhs_[j]));
      rounding_saved += noise * abs(probe_[j]) * abs(rhs_[j]);
      if (residual_without - rounding_saved > best_bound) continue;
      best = j;
      best_residual = residual_without;
      best_bound = residual_without - rounding_saved;
    }
    columns_ = best;
    rhs_[best] = best_residual;
  }

  KRAIT_INLINE void solve(T* y) const {
    for (int i = columns_ - 1; i >= 0; --i) {
      T sum = rhs_[i];
      for (int j = i + 1; j < columns_; ++j) sum -= triangle_[start_of(j) + i] * y[j];
      y[i] = sum / triangle_[start_of(i) + i];
    }
  }

 private:
  KRAIT_INLINE static std::size_t start_of(std::size_t column) { return column * (column + 1) / 2; }

  T* cosines_;
  T* sines_;
  T* rhs_;
  T* probe_;
  T* triangle_;  // Column by column.
  int columns_ = 0;
};

}  // namespace krait::detail
