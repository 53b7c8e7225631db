#pragma once

#include <cmath>

#include "exec/event_log.hpp"
#include "kernels/entry_walk.hpp"
#include "linalg/matrix.hpp"
#include "solvers/amg/parameters.hpp"

namespace krait::detail::KRAIT_BACKEND {

// What one pass over a matrix tells multigrid. Couplings are measured against their row's diagonal entry.
struct Census {
  Smallest<double> least_diagonal;  // Of those that are not zero.
  Largest<double> largest_entry{0};
  double couplings = 0;
  double positive_couplings = 0;
  double one_sidedness = 0;  // |a_ij - a_ji| - 1.5 |a_ij|, where a rank has both.

  KRAIT_INLINE void operator+=(const Census& other) {
    least_diagonal += other.least_diagonal;
    largest_entry += other.largest_entry;
    couplings += other.couplings;
    positive_couplings += other.positive_couplings;
    one_sidedness += other.one_sidedness;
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
  const CsrView<T> local = matrix.local();
  const bool is_hermitian = matrix.properties().hermitian;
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
          if (is_hermitian || column < 0 || column == row) return;
          found.one_sidedness += abs(A.values[k] - conj(local.at(column, row))) - 1.5 * size;
        });
        const double weight = diagonal == T{} ? 0 : 1 / double{abs(diagonal)};
        if (weight > 0) found.least_diagonal = {abs(diagonal)};
        found.couplings *= weight;
        found.positive_couplings *= weight;
        found.one_sidedness *= weight;
        return found;
      }));
}

template <class T>
amg::Traits traits_of(const Matrix<T>& A, const Census& census) {
  const auto rows = double(A.rows().size());
  const std::size_t null_vectors = A.null_space().basis.size(), near_null_vectors = A.near_null_space().basis.size();
  return {.is_hermitian = A.properties().hermitian,
          .is_on_gpu = A.device().backend() == Backend::cuda,
          .block_size = A.rows().block_size(),
          .near_null_vectors =
              static_cast<int>(near_null_vectors > 0 || null_vectors < 2 ? near_null_vectors : null_vectors),
          .is_like_diffusion = census.positive_couplings <= 0.1 * census.couplings && census.couplings <= 1.3 * rows,
          .is_one_sided = census.one_sidedness > 0,
          .is_network = double(A.pattern().nonzeros) < 4.5 * rows};
}

}  // namespace krait::detail::KRAIT_BACKEND
