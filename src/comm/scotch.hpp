// Graph partitioning on all ranks together, by PT-Scotch (Chevalier and Pellegrini, 2008).
#pragma once

#include <vector>

#include "comm/communicator.hpp"

namespace krait::detail {

// A rank's nodes, which are numbered over all ranks in their order. Each edge is listed from both ends, once.
struct GraphPart {
  std::vector<int> offsets, neighbours, weights;
};

bool can_partition_in_parallel();

// Collective. Returns the rank for each of this rank's nodes, for a small edge cut and balanced weights.
std::vector<int> partition_in_parallel(const Communicator& comm, const GraphPart& part);

}  // namespace krait::detail
