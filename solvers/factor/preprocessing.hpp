// Prepares a matrix for LU or ILUT: scales it, permutes large entries onto the diagonal, and reorders it.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "solvers/factor/matching.hpp"
#include "solvers/factor/ordering.hpp"

namespace krait::detail {

// B(i, j) = row_scales[i] A(rows[i], columns[j]) column_scales[j]. An empty list means the identity.
struct ScaledPermutation {
  Order rows = {}, columns = {};
  std::vector<double> row_scales = {}, column_scales = {};
};

template <class W>
struct Preprocessed {
  HostMatrix<W> B;
  ScaledPermutation how;
  std::optional<Local> unmatched_row;  // Set if A is structurally singular; in A's numbering.
};

// If the diagonal is already strong enough, returns the symmetric scaling that makes it 1. Matching would find pivots
// that are barely larger, and spoil a symmetric pattern, which costs fill.
inline std::optional<Matching> kept_diagonal(const HostMatrix<double>& A) {
  constexpr double weakest_pivot = 0.05;
  std::vector<double> scales(A.rows(), infinity<double>);
  for (Local i = 0; i < A.rows(); ++i) {
    for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k)
      scales[i] = A.columns[k] == i ? 1 / std::sqrt(A.values[k]) : scales[i];
    if (!is_finite(scales[i])) return std::nullopt;
  }
  for (Local i = 0; i < A.rows(); ++i) {
    for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k) {
      if (weakest_pivot * (scales[i] * A.values[k] * scales[A.columns[k]]) > 1) return std::nullopt;
    }
  }
  return Matching{natural_order(A.rows()), scales, scales, std::nullopt};
}

// Moves each diagonal entry away from 0 by `share` times its row's largest entry, to regularise a singular matrix.
template <class W>
HostMatrix<W> shifted(const HostMatrix<W>& A, double share) {
  HostMatrix<W> B;
  for (Local i = 0; i < A.rows(); ++i) {
    const auto append = [&](Offset begin, Offset end) {
      B.columns.insert(B.columns.end(), A.columns.begin() + begin, A.columns.begin() + end);
      B.values.insert(B.values.end(), A.values.begin() + begin, A.values.begin() + end);
    };
    const Offset begin = A.offsets[i], end = A.offsets[i + 1];
    const auto middle = static_cast<Offset>(begin + (std::ranges::lower_bound(A.row(i), i) - A.row(i).begin()));
    const bool has_diagonal = middle < end && A.columns[middle] == i;
    const W diagonal = has_diagonal ? A.values[middle] : W{};
    double largest = 0;
    for (Offset k = begin; k < end; ++k) largest = std::max(largest, std::abs(A.values[k]));
    append(begin, middle);
    B.columns.push_back(i);
    B.values.push_back(diagonal + std::copysign(largest > 0 ? share * largest : 1, std::real(diagonal)));
    append(has_diagonal ? middle + 1 : middle, end);
    B.end_row();
  }
  return B;
}

template <class W>
Preprocessed<W> preprocessed(const HostMatrix<W>& A, Ordering ordering, double shift) {
  if (shift != 0) return preprocessed(shifted(A, shift), ordering, 0);
  HostMatrix<double> magnitudes{A, {}};
  for (const W value : A.values) magnitudes.values.push_back(std::abs(value));
  std::optional<Matching> kept = kept_diagonal(magnitudes);
  const Matching matching = kept ? std::move(*kept) : match(std::move(magnitudes));

  ScaledPermutation how{order_of(permuted(A, natural_order(A.rows()), matching.columns), ordering)};
  for (const Local row : how.rows) {
    how.columns.push_back(matching.columns[row]);
    how.row_scales.push_back(matching.row_scales[row]);
    how.column_scales.push_back(matching.column_scales[matching.columns[row]]);
  }
  const HostMatrix<Offset> places = permuted(A, how.rows, how.columns);
  HostMatrix<W> B{places, std::vector<W>(A.values.size())};
  for (Local i = 0; i < B.rows(); ++i) {
    for (Offset k = B.offsets[i]; k < B.offsets[i + 1]; ++k) {
      B.values[k] = how.row_scales[i] * A.values[places.values[k]] * how.column_scales[B.columns[k]];
    }
  }
  return {std::move(B), std::move(how), matching.unmatched_row};
}

}  // namespace krait::detail
