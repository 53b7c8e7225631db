// Which rank should own which rows. Nodes, the blocks of a layout, stay whole.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

// The value of -mat_partitioning_type. Throws if this build lacks it.
std::string requested_partitioning(const Context& context);

// Collective. The rows that this rank should own, rising; or none, if every rank has its own already.
std::optional<std::vector<Index>> partition(const Pattern& A, const std::string& type);

}  // namespace krait::detail
