#include "exec/backends.hpp"
#include "exec/cuda/executor.hpp"

namespace krait::detail::cuda {

std::vector<const void*>& Module::all() {
  static std::vector<const void*> kernels;
  return kernels;
}

cudaError_t load_modules() {
  for (const void* kernel : Module::all()) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel); status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

std::unique_ptr<Device> open(const Communicator& comm, const Placement& placement, const GpuResources& resources) {
  return std::make_unique<Executor>(comm, placement, resources);
}

}  // namespace krait::detail::cuda
