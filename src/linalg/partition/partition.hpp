// Decides which rank should own which rows. The rows of one node (a block of the layout) stay together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

enum class Partitioning { even, nonzeros, metis, ptscotch, automatic };
std::string_view name(Partitioning type);

// The value of -mat_partitioning_type. Throws if this build lacks it.
Partitioning requested_partitioning(const Context& context);

// What `automatic` stands for with this matrix; any other type is kept.
Partitioning resolved(Partitioning type, const Pattern& A);

// Collective. The sorted global rows that this rank should own, or nothing if no row has to move.
std::optional<std::vector<Index>> partition(const Pattern& A, Partitioning type);

}  // namespace krait::detail
