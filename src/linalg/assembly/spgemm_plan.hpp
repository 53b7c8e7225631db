#pragma once

#include <vector>

#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

// What the symbolic phase of a product A B finds. It serves any values on the same two patterns.
struct SpgemmPlan {
  BlockPattern result;  // Without its columns, which the numeric phase finds on its way.
  Offset entries = 0;
  std::vector<Index> ghosts;

  // On several ranks: the exchange that brings B's rows for A's ghosts, and where each ends if they follow B's own.
  Exchange fetch;
  std::vector<Offset> ends;

  bool exists() const { return result.offsets.size() > 0; }
};

}  // namespace krait::detail
