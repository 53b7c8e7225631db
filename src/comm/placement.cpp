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

// This rank's choice among the GPUs that it sees. If ranks outnumber those, neighbours share one, so that a group's
// rows stay together. A Context on a sub-communicator cannot see all ranks of its machine, so it uses the launcher's
// number.
int turn_of(const Communicator& comm, const Communicator& node, const std::vector<GpuIdentity>& visible) {
  std::string names;
  for (const GpuIdentity& gpu : visible) names.append(gpu.begin(), gpu.end());
  const std::vector<std::size_t> sights = node.allgather(std::hash<std::string>()(names));
  const Index before = std::count(sights.begin(), sights.begin() + node.rank(), sights[node.rank()]);
  const Index alike = std::ranges::count(sights, sights[node.rank()]), gpus = std::max<Index>(std::ssize(visible), 1);
  if (!comm.is_whole_job()) return int(std::max<Index>(0, launchers_local_rank().value_or(before)) % gpus);
  return int(alike > gpus ? before * gpus / alike : before);
}

struct Seat {
  GpuIdentity gpu;
  int rank, threads;
};

void find_group(const std::vector<Seat>& on_node, const Seat& mine, int group_size, Placement& placement) {
  std::vector<Seat> sharing;
  std::ranges::copy_if(on_node, std::back_inserter(sharing), [&](const Seat& seat) { return seat.gpu == mine.gpu; });
  const Index first = (std::ranges::find(sharing, mine.rank, &Seat::rank) - sharing.begin()) / group_size * group_size;
  placement.driver = sharing[first].rank;
  placement.shares_gpu = placement.gpu && std::ssize(sharing) > group_size;
  int threads = 0;
  for (Index at = first; at < std::min(first + group_size, std::ssize(sharing)); ++at) threads += sharing[at].threads;
  placement.threads_of_group = std::max(mine.threads, std::min(threads, omp_get_num_procs()));
}

}  // namespace

Placement find_placement(const Communicator& comm, const std::vector<GpuIdentity>& visible, std::optional<int> wanted,
                         int group_size) {
  const auto node = comm.node();
  Placement placement{share_of_cores(*node)};
  const int gpu = wanted.value_or(turn_of(comm, *node, visible));
  Seat mine{{}, comm.rank(), placement.threads};
  comm.share_errors([&] {
    if (visible.empty()) return;
    if (gpu < 0 || gpu >= std::ssize(visible)) fail("there is no GPU {}: this rank sees {}", gpu, visible.size());
    placement.gpu = gpu;
    mine.gpu = visible[gpu];
  });
  find_group(node->allgather(mine), mine, group_size, placement);
  return placement;
}

std::string placement_view(const Communicator& comm, const std::string& hardware, const Placement& placement) {
  const std::string driver = fmt::format(", driven by rank {}", placement.driver);
  const std::string own =
      fmt::format("  rank {} on {}: {}{}{}\n", comm.rank(), Communicator::host_name(), hardware,
                  placement.shares_gpu ? ", shared" : "", placement.driver == comm.rank() ? "" : driver);
  std::string text;
  for (const auto& [rank, line] : comm.sparse_alltoall(ItemsByRank<char>{{0, {own.begin(), own.end()}}})) {
    text.append(line.begin(), line.end());
  }
  return text;
}

}  // namespace krait::detail
