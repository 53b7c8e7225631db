#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "comm/communicator.hpp"

namespace krait::detail {

// Identifies a GPU across ranks, whatever device number each rank gives it.
using GpuIdentity = std::array<char, 16>;

struct Placement {
  int threads = 1;
  std::optional<int> gpu = {};
  bool shares_gpu = false;  // With another group.
  int driver = 0;           // The rank that drives the GPU for this one's group.
  int threads_of_group = 1;
};

// Collective. Ranks with overlapping CPU affinity split the cores, unless OMP_NUM_THREADS is set. Ranks that see the
// same GPUs share them out evenly, unless `wanted` names one. Those on one GPU form groups of up to `group_size`.
Placement find_placement(const Communicator& comm, const std::vector<GpuIdentity>& visible, std::optional<int> wanted,
                         int group_size = 1);

// Collective. Returns a table of the ranks, hosts and hardware on rank 0, and an empty string elsewhere.
std::string placement_view(const Communicator& comm, const std::string& hardware, const Placement& placement);

}  // namespace krait::detail
