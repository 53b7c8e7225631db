#pragma once

#include <cmath>

#include "exec/scalar.hpp"
#include "exec/terms.hpp"

namespace krait::detail {

// Whether an entry is zero, or no more than the rounding error in a diagonal entry of that size.
template <class T>
KRAIT_INLINE bool is_negligible(T entry, Real<T> diagonal) {
  return abs(entry) <= 16 * epsilon<T> * diagonal;
}

// Statistics from one pass over a matrix's values, for choosing a solver. A coupling is the magnitude of an
// off-diagonal entry relative to its row's diagonal entry.
struct Couplings {
  Smallest<double> least_diagonal;  // Ignoring zeros.
  Largest<double> largest_entry{0};
  double coupled_rows = 0;
  double negligible = 0;  // The number of entries that are negligible beside their row's diagonal.
  double total = 0;
  double positive = 0;   // The sum of the couplings that have the diagonal's sign.
  double asymmetry = 0;  // The sum of |a_ij - a_ji|, over pairs within one rank, or a sample of them;
  double compared = 0;   // and that of their |a_ij|.

  KRAIT_INLINE void operator+=(const Couplings& other) {
    least_diagonal += other.least_diagonal;
    largest_entry += other.largest_entry;
    coupled_rows += other.coupled_rows;
    negligible += other.negligible;
    total += other.total;
    positive += other.positive;
    asymmetry += other.asymmetry;
    compared += other.compared;
  }

  // Whether it is nearly an M-matrix: the couplings mostly oppose the diagonal, and on average barely outweigh it.
  bool are_like_m_matrix(Index rows) const { return positive <= 0.1 * total && total <= 1.3 * double(rows); }

  bool are_one_sided() const { return asymmetry > 1.5 * compared; }

  // Whether rows sum to about zero, with modest positive couplings, as with high-order or stabilised elements. A
  // biharmonic operator's or a solid's couplings outweigh the diagonal by more than twice, and those of unstabilised
  // convection are skew. Stabilised convection with quadratic elements has larger ones, but they mostly go one way.
  bool are_like_diffusion() const {
    const double most = asymmetry > 1.2 * compared ? 3 : 2;
    return std::abs(total - 2 * positive - coupled_rows) < 0.1 * coupled_rows && total < most * coupled_rows &&
           asymmetry <= 1.8 * compared;
  }

  double middle() const { return power_of_two_near(std::sqrt(least_diagonal.value) * std::sqrt(largest_entry.value)); }

  // This leaves the rest of float's exponent range for the spread of a residual, and its growth under the inverse.
  bool fit_single_precision(double unit) const {
    return least_diagonal.value > 0x1p-30 * unit && largest_entry.value < 0x1p30 * unit;
  }
};

}  // namespace krait::detail
