#include "comm/placement.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <krait/types.hpp>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace krait::detail {
namespace {

int share_of_cores(const Communicator& node) {
  cpu_set_t mine;
  CPU_ZERO(&mine);
  sched_getaffinity(0, sizeof mine, &mine);
  const auto rivals = std::ranges::count_if(node.allgather(mine), [&](cpu_set_t theirs) {
    CPU_AND(&theirs, &theirs, &mine);
    return CPU_COUNT(&theirs) > 0;
  });
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  return std::clamp(omp_get_num_procs() / std::max(1, static_cast<int>(rivals)), 1, omp_get_max_threads());
}

// SLURM_LOCALID comes last: under mpirun within a Slurm job, it numbers mpirun's daemon rather than this rank.
std::optional<Index> launchers_local_rank() {
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (const char* text = std::getenv(name)) return parse_integer(text);
  }
  return std::nullopt;
}

// This rank's round-robin position among those that see the same GPUs. A Context on a sub-communicator cannot see all
// ranks of its machine, so it uses the launcher's local rank.
Index turn_of(const Communicator& comm, const Communicator& node, const std::vector<GpuIdentity>& visible) {
  std::string names;
  for (const GpuIdentity& gpu : visible) names.append(gpu.begin(), gpu.end());
  const std::vector<std::size_t> sights = node.allgather(std::hash<std::string>()(names));
  const Index among_alike = std::count(sights.begin(), sights.begin() + node.rank(), sights[node.rank()]);
  return comm.is_whole_job() ? among_alike : std::max<Index>(0, launchers_local_rank().value_or(among_alike));
}

}  // namespace

Placement find_placement(const Communicator& comm, const std::vector<GpuIdentity>& visible, std::optional<int> wanted) {
  const auto node = comm.node();
  Placement placement{share_of_cores(*node)};
  const Index turn = turn_of(comm, *node, visible), count = std::ssize(visible);
  GpuIdentity mine{};
  comm.share_errors([&] {
    if (visible.empty()) return;
    const int gpu = wanted.value_or(static_cast<int>(turn % count));
    if (gpu < 0 || gpu >= count) fail("there is no GPU {}: this rank sees {}", gpu, count);
    placement.gpu = gpu;
    mine = visible[gpu];
  });
  placement.shares_gpu = std::ranges::count(node->allgather(mine), mine) > 1 && placement.gpu;
  return placement;
}

std::string placement_view(const Communicator& comm, const std::string& hardware, const Placement& placement) {
  const std::string own = fmt::format("  rank {} on {}: {}{}\n", comm.rank(), Communicator::host_name(), hardware,
                                      placement.shares_gpu ? ", shared" : "");
  std::string text;
  for (const auto& [rank, line] : comm.sparse_alltoall(ItemsByRank<char>{{0, {own.begin(), own.end()}}})) {
    text.append(line.begin(), line.end());
  }
  return text;
}

}  // namespace krait::detail
