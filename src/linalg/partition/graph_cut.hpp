// Graph partitioning on one rank, by METIS's multilevel k-way method (Karypis and Kumar, 1998).
#pragma once

#include <krait/types.hpp>
#include <utility>
#include <vector>

namespace krait::detail {

struct Edge {
  int low, high;

  auto operator<=>(const Edge&) const = default;  // NOLINT(modernize-use-nullptr)
};

// METIS stores each edge twice, with 32-bit indices.
constexpr Index most_entries_for_a_cut = 1000000000;

bool can_partition_graphs();

// Returns each node's part, for a small edge cut and balanced weights. Edges may repeat.
std::vector<int> partition_graph(std::vector<Edge> edges, const std::vector<Index>& weights, int parts);

}  // namespace krait::detail
