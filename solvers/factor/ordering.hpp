// Orders of elimination. Each looks at the pattern of A + A^T.
#pragma once

#include <krait/types.hpp>

#include "solvers/factor/host_matrix.hpp"
#include "solvers/interface/parameters.hpp"

namespace krait::detail {

Order order_of(const HostPattern& A, Ordering ordering);

// The entries of L and U together, if A is eliminated as it stands. The count stops soon after it has passed `enough`.
Index predicted_fill(const HostPattern& A, Index enough);

}  // namespace krait::detail
