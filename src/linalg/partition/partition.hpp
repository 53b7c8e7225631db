// Decides which rank should own which rows. The rows of one node (a block of the layout) stay together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

// The value of -mat_partitioning_type. Throws if this build lacks it.
std::string requested_partitioning(const Context& context);

// Collective. The sorted global rows that this rank should own, or nothing if no row has to move.
std::optional<std::vector<Index>> partition(const Pattern& A, const std::string& type);

}  // namespace krait::detail
