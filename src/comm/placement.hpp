#pragma once

#include "comm/communicator.hpp"

namespace krait::detail {

// A rank's place on its machine.
struct Placement {
  int node_rank = 0;
  int threads = 1;
};

// Collective. Unless OMP_NUM_THREADS says otherwise, ranks that may run on the same cores share them out.
Placement find_placement(const Communicator& comm);

}  // namespace krait::detail
