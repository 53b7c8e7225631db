#pragma once

#include <cmath>

#include "exec/event_log.hpp"
#include "kernels/entry_walk.hpp"
#include "linalg/matrix.hpp"

namespace krait::detail::KRAIT_BACKEND {

// What one pass over a matrix tells multigrid. Couplings are measured against their row's diagonal entry.
struct Census {
  Smallest<double> least_diagonal;  // Of those that are not zero.
  Largest<double> largest_entry{0};
  double couplings = 0;
  double positive_couplings = 0;

  KRAIT_INLINE void operator+=(const Census& other) {
    least_diagonal += other.least_diagonal;
    largest_entry += other.largest_entry;
    couplings += other.couplings;
    positive_couplings += other.positive_couplings;
  }

  double middle() const { return power_of_two_near(std::sqrt(least_diagonal.value) * std::sqrt(largest_entry.value)); }

  // The rest of the range is for the spread of a residual, and for what the inverse makes of it.
  bool fits_single_precision(double unit) const {
    return least_diagonal.value > 0x1p-30 * unit && largest_entry.value < 0x1p30 * unit;
  }
};

// Collective.
template <class T>
Census census_of(const Matrix<T>& matrix) {
  const Event event(matrix.device(), "MGCensus", double(matrix.local().bytes()));
  const MatrixView<T> A = matrix.view();
  const EntryWalk walk(A);
  Executor& exec = executor(matrix.device());
  return exec.comm().combine(exec.reduce<Census>(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const Local row = walk.row(item);
        const T diagonal = A.diagonal(row), direction = conj(sign(diagonal));
        Census found;
        walk.each_of_both(A, item, [&](Offset k, Local column) {
          const double size = abs(A.values[k]);
          found.largest_entry += {size};
          if (column != row) found.couplings += size;
          if (column != row && real(A.values[k] * direction) > 0) found.positive_couplings += size;
        });
        const double weight = diagonal == T{} ? 0 : 1 / double{abs(diagonal)};
        if (weight > 0) found.least_diagonal = {abs(diagonal)};
        found.couplings *= weight;
        found.positive_couplings *= weight;
        return found;
      }));
}

}  // namespace krait::detail::KRAIT_BACKEND
