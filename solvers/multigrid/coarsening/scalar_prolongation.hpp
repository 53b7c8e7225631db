#pragma once

#include "solvers/multigrid/coarsening/graph.hpp"

namespace krait::detail::KRAIT_BACKEND {

// With the l1 row sums as D, the eigenvalues of D^-1 A are at most 1.
constexpr double scalar_omega = 1.7;

// The most entries that scalar_prolongation() can keep in a row.
constexpr int most_scalar_entries = 8;

// Both arrays cover A's ghosts too.
template <class T>
struct ScalarAggregates {
  const Index* numbers;  // -1 outside every aggregate.
  const T* mode;
};

// Collective. The tentative prolongation, smoothed once along the strong couplings and truncated. Rows of A that are
// longer than `longest_row` are not smoothed. Returns none, on all ranks, if some row meets too many aggregates.
template <class T>
std::optional<GhostedCsr<T>> scalar_prolongation(const GhostedCsr<T>& A, const StrengthView<T>& strength,
                                                 ScalarAggregates<T> aggregates, const Layout& coarse,
                                                 Index longest_row, int most_entries);

}  // namespace krait::detail::KRAIT_BACKEND
