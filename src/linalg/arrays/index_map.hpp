#pragma once

#include <krait/indices.hpp>
#include <vector>

#include "linalg/arrays/exchange.hpp"

namespace krait::detail {

// What an IndexMap refers to.
struct Numbering {
  Layout layout;
  std::vector<Index> global = {};
  AssemblyMap plan = {};  // From a vector's entries to the map's.
};

const Numbering& numbering_of(const IndexMap& map);

}  // namespace krait::detail
