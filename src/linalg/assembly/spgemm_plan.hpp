#pragma once

#include <vector>

#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

// The result of SpGEMM's symbolic phase for A B. It can be reused for any values on the same two patterns.
struct SpgemmPlan {
  BlockPattern result;  // Offsets only: the numeric phase writes the columns.
  Offset entries = 0;
  BlockPattern tiles;  // The pattern of the result's tiles, if both factors are made of them.
  std::vector<Index> ghosts;

  // On several ranks: the exchange that fetches B's rows for A's ghosts, and their end offsets once appended to B.
  Exchange fetch;
  std::vector<Offset> ends;

  bool exists() const { return result.offsets.size() > 0; }
};

}  // namespace krait::detail
