#pragma once

#include <cmath>

#include "exec/scalar.hpp"
#include "exec/terms.hpp"

namespace krait::detail {

// What one pass over a matrix's values tells about the methods that suit it. A coupling is an entry off the diagonal,
// measured against its row's diagonal entry.
struct Couplings {
  Smallest<double> least_diagonal;  // Of those that are not zero.
  Largest<double> largest_entry{0};
  double total = 0;
  double positive = 0;       // Those with the diagonal's sign.
  double one_sidedness = 0;  // |a_ij - a_ji| - 1.5 |a_ij|, where a rank has both.

  KRAIT_INLINE void operator+=(const Couplings& other) {
    least_diagonal += other.least_diagonal;
    largest_entry += other.largest_entry;
    total += other.total;
    positive += other.positive;
    one_sidedness += other.one_sidedness;
  }

  // They oppose the diagonal, and are not much larger together.
  bool are_like_diffusion(Index rows) const { return positive <= 0.1 * total && total <= 1.3 * double(rows); }

  double middle() const { return power_of_two_near(std::sqrt(least_diagonal.value) * std::sqrt(largest_entry.value)); }

  // The rest of the range is for the spread of a residual, and for what the inverse makes of it.
  bool fit_single_precision(double unit) const {
    return least_diagonal.value > 0x1p-30 * unit && largest_entry.value < 0x1p30 * unit;
  }
};

}  // namespace krait::detail
