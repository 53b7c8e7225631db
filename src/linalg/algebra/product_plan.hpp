#pragma once

#include <vector>

#include "linalg/pattern.hpp"

namespace krait::detail {

// What the symbolic phase of a product A B finds. It serves any values on the same two patterns.
struct ProductPlan {
  BlockPattern result;  // Without its columns, which the numeric phase finds on its way.
  Offset entries = 0;
  std::vector<Index> ghosts;

  // On several ranks: B's rows, followed by those of A's ghosts; and the exchange of their entries.
  BlockPattern extended;
  Exchange fetch;
};

}  // namespace krait::detail
