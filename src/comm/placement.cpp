#include "comm/placement.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>

namespace krait::detail {

Placement find_placement(const Communicator& comm) {
  const auto node = comm.node();
  cpu_set_t mine;
  CPU_ZERO(&mine);
  sched_getaffinity(0, sizeof mine, &mine);
  const auto rivals = std::ranges::count_if(node->allgather(mine), [&](cpu_set_t theirs) {
    CPU_AND(&theirs, &theirs, &mine);
    return CPU_COUNT(&theirs) > 0;
  });
  const bool chosen_by_user = std::getenv("OMP_NUM_THREADS") != nullptr;
  const int share = omp_get_num_procs() / std::max(1, static_cast<int>(rivals));
  return {node->rank(), chosen_by_user ? omp_get_max_threads() : std::clamp(share, 1, omp_get_max_threads())};
}

}  // namespace krait::detail
