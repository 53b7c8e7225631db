#pragma once

#include <krait/indices.hpp>
#include <vector>

#include "linalg/arrays/exchange.hpp"

namespace krait::detail {

struct Numbering {
  Layout layout;
  std::vector<Index> global = {};
  AssemblyMap plan = {};  // Gathers a vector's entries into the map's order.
};

const Numbering& numbering_of(const IndexMap& map);

}  // namespace krait::detail
