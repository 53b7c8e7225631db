// Which rows form the fields of -pc_type fieldsplit.
#pragma once

#include <vector>

#include "core/option_table.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

OptionTable fieldsplit_options();

struct Splitting {
  std::vector<FieldRows> fields;  // Two or more, which hold each row once.
  bool is_saddle_point;           // The second holds the multipliers: its diagonal is zero, or negative.
};

// Collective. From the options, or else the fields of A or of the system that it preconditions, its block size, or the
// system's diagonal.
template <class T>
Splitting splitting_of(const Matrix<T>& A, const LinearOperator<T>& system, const OptionReader& options);

}  // namespace krait::detail
