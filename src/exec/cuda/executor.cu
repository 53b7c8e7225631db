#include "exec/backends.hpp"
#include "exec/cuda/executor.hpp"

namespace krait::detail::cuda {

std::unique_ptr<Device> open(const Communicator& comm, const Placement& placement) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "counting the GPUs");
  return std::make_unique<Executor>(comm, placement.node_rank % count);
}

}  // namespace krait::detail::cuda
