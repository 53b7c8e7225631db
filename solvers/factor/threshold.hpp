#pragma once

#include <krait/types.hpp>

#include "solvers/factor/host_matrix.hpp"

namespace krait::detail {

template <class W>
struct ThresholdFactors {
  HostMatrix<W> LU;  // In FactorView's layout.
  Order columns;     // The column order after pivoting.
  double drop;       // The drop tolerance that was used in the end.
};

// ILUTP, threshold ILU with column pivoting (Saad, 1994), of a matrix scaled so that its largest entries are near 1. It
// drops entries whose effect on a row is below `drop`, and restarts with ten times that if the factors outgrow
// `most_entries`, which must be at least the number of rows.
template <class W>
ThresholdFactors<W> threshold_factors(const HostMatrix<W>& A, double drop, Index most_entries);

}  // namespace krait::detail
