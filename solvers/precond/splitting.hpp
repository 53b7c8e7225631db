// Which rows form the fields of -pc_type fieldsplit.
#pragma once

#include <vector>

#include "core/option_table.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

OptionTable fieldsplit_options();

struct Splitting {
  std::vector<FieldRows> fields;  // Two or more, which hold each row once.
  bool is_saddle_point;           // The second's diagonal is zero.
};

// Collective. From the options, or else the matrix's own fields, its block size, or its zeros on the diagonal.
template <class T>
Splitting splitting_of(const Matrix<T>& A, const OptionReader& options);

}  // namespace krait::detail
