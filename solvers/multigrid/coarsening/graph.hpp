// Strength of connection, and the independent set of roots that become coarse nodes. All functions are collective.
//
// No decision depends on a value's last bits or on the partition, so all back ends and rank counts agree.
#pragma once

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Rounds a magnitude to 19 bits, preserving order.
KRAIT_INLINE std::int64_t rounded_size(float size) {
  std::uint32_t bits = 0;
  memcpy(&bits, &size, sizeof bits);
  return (bits + (1U << 11)) >> 12 & 0x7ffff;
}

// The size of a coupling.
enum class Measure {
  negative,   // -a_ij / a_ii
  by_row,     // |a_ij / a_ii|
  symmetric,  // |a_ij| / sqrt |a_ii a_jj|, which a scaling of the unknowns leaves as it is.
};

struct StrengthRule {
  Measure measure;
  double relative_threshold;  // A strong coupling has at least this share of its row's strongest,
  double threshold = 0;       // and more than this size.
};

template <class T>
struct StrengthView {
  CsrView<T> A;
  Measure measure;
  const T* factors;        // -1 / a_ii for Measure::negative, and else 1 / sqrt |a_ii|.
  const Real<T>* cutoffs;  // The least size of a strong coupling in each row.

  // Of the entry at k, as the row `from` sees it.
  KRAIT_INLINE Real<T> size(Local from, Local to, Offset k) const {
    if (measure == Measure::negative) return real(A.values[k] * factors[from]);
    return abs(A.values[k]) * real(factors[from]) * real(factors[measure == Measure::symmetric ? to : from]);
  }

  KRAIT_INLINE bool is_strong(Local row, Offset k) const {
    const Local column = A.columns[k];
    const bool is_large = size(row, column, k) > cutoffs[row];
    return column != row && is_large;
  }
};

// A row whose diagonal is zero or dwarfs its other entries has no strong coupling, and is left to the smoother.
template <class T>
struct Strength {
  Buffer<T> factors;
  Buffer<Real<T>> cutoffs;
  StrengthView<T> view;
};

template <class T>
Strength<T> strength_of(const GhostedCsr<T>& A, const Exchange& halo, const StrengthRule& rule);

struct Graph {
  GhostedCsr<float> edges;  // The strong couplings, with their sizes.
  const Exchange& halo;
  Buffer<int> merits;  // If there are any, nodes with more become roots first.
};

// With merits, a node is a better root the more others depend on it strongly.
enum class Merits { none, influence };

template <class T>
Graph graph_of(const GhostedCsr<T>& A, const Exchange& halo, const StrengthView<T>& strength, Merits kind);

struct Roots {
  Buffer<Index> numbers;      // For each node and ghost: its place among all ranks' roots, or -1.
  std::vector<Index> counts;  // On each rank.
};

// A maximal independent set at the given distance (Bell, Dalton and Olson, 2012), of the nodes that have an edge. At
// distance 1, with merits, this is PMIS (De Sterck, Yang and Heys, 2006).
Roots choose_roots(const Graph& graph, int distance);

// Gives each node, and ghost, within `distance` of a root the number that its strongest neighbour has.
void grow_aggregates(const Graph& graph, int distance, Buffer<Index>& numbers);

}  // namespace krait::detail::KRAIT_BACKEND
