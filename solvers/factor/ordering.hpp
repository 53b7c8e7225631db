// Orders of elimination. Each looks at the pattern of A + A^T.
#pragma once

#include <krait/types.hpp>

#include "solvers/factor/host_matrix.hpp"
#include "solvers/interface/parameters.hpp"

namespace krait::detail {

Order order_of(const HostPattern& A, Ordering ordering);

struct FactorWork {
  Index entries;  // Of L and U together.
  double multiplications;
};

// For eliminating A as it stands, with no pivoting.
FactorWork predicted_work(const HostPattern& A);

}  // namespace krait::detail
