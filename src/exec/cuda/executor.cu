#include "exec/backends.hpp"
#include "exec/cuda/executor.hpp"

namespace krait::detail::cuda {

__global__ void trial_kernel() {}

cudaError_t load_a_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, trial_kernel);
}

std::unique_ptr<Device> open(const Communicator& comm, const Placement& placement, const GpuResources& resources) {
  return std::make_unique<Executor>(comm, placement, resources);
}

}  // namespace krait::detail::cuda
