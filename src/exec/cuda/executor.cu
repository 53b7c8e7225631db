#include <krait/error.hpp>
#include <string>

#include "exec/backends.hpp"
#include "exec/cuda/executor.hpp"

namespace krait::detail::cuda {

std::unique_ptr<Device> open(const Communicator& comm, const Placement& placement, const GpuResources& resources) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "counting the GPUs");
  int ordinal = resources.device.value_or(placement.node_rank % count);
  if (resources.stream && !resources.device) check(cudaGetDevice(&ordinal), "finding the stream's GPU");
  if (ordinal < 0 || ordinal >= count) {
    throw Error("there is no GPU " + std::to_string(ordinal) + ": this rank sees " + std::to_string(count));
  }
  return std::make_unique<Executor>(comm, ordinal, resources);
}

}  // namespace krait::detail::cuda
