#pragma once

#include <cstddef>
#include <memory>

#include "comm/communicator.hpp"

namespace krait::detail {

// Collective, for ranks on one machine. A block that they all map, or null on all if the system refuses. Unlike an MPI
// window, each rank may drop it at its own time, and it takes no room in a container's small /dev/shm.
std::shared_ptr<std::byte> shared_memory(const Communicator& node, std::size_t bytes);

}  // namespace krait::detail
