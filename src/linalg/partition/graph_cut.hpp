// Graph partitioning and nested dissection on one rank, by METIS's multilevel methods (Karypis and Kumar, 1998).
#pragma once

#include <krait/types.hpp>
#include <span>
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

// Returns the nodes in an order of elimination. The graph is in CSR form, with each edge both ways; loops are ignored.
std::vector<int> nested_dissection(std::span<const int> offsets, std::span<const int> neighbours);

}  // namespace krait::detail
