#pragma once

#include <optional>

#include "solvers/factor/host_matrix.hpp"

namespace krait::detail {

// Maximum-product matching, as in MC64 (Olschowka and Neumaier, 1996; Duff and Koster, 2001): the column permutation
// that maximises the product of the diagonal's magnitudes, and scalings that make those 1 and no other entry larger.
struct Matching {
  Order columns;
  std::vector<double> row_scales;
  std::vector<double> column_scales;   // Indexed by the original columns.
  std::optional<Local> unmatched_row;  // Set if the matrix is structurally singular.
};

// The magnitudes of the entries must be finite.
Matching match(HostMatrix<double> magnitudes);

}  // namespace krait::detail
