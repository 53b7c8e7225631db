#pragma once

#include <krait/csr_matrix.hpp>
#include <vector>

#include "linalg/operator/linear_operator.hpp"

namespace krait::detail {

// Collective. Throws unless the ranks agree on the names, and each names rows of its own, once.
std::vector<FieldRows> checked_fields(const Layout& layout, const std::vector<Field>& fields);

}  // namespace krait::detail
