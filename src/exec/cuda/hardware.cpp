// Finds the GPUs, and whether Krait can run on one. Only why_unfit() starts a CUDA context.
#include <fmt/format.h>

#include <krait/error.hpp>

#include "exec/backends.hpp"
#include "exec/cuda/gpu.hpp"

namespace krait::detail::cuda {
namespace {

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "querying the GPU");
  return properties;
}

}  // namespace

GpuLack why_no_gpu() {
  int count = 0, driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaGetLastError();
  cudaDriverGetVersion(&driver);
  if (status == cudaSuccess && count > 0) return {};
  if (driver == 0) return {"there is no NVIDIA driver"};
  if (status == cudaSuccess || status == cudaErrorNoDevice || status == cudaErrorStubLibrary) return {"none was found"};
  if (status == cudaErrorInitializationError)
    return {"CUDA does not start, as in a process that was forked after its parent had used CUDA", true};
  if (status != cudaErrorInsufficientDriver) return {cudaGetErrorString(status), true};
  return {fmt::format("the NVIDIA driver is for CUDA {}.{}, and this Krait needs CUDA {}; update the driver, or build "
                      "Krait with a toolkit that is no newer",
                      driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000),
          true};
}

std::string why_unfit(int ordinal) try {
  const cudaDeviceProp gpu = properties_of(ordinal);
  if (attribute(cudaDevAttrMemoryPoolsSupported, ordinal) == 0) {
    return fmt::format("the {} has no memory pools; a virtual GPU has them once its host enables unified memory",
                       gpu.name);
  }
  const Current current(primary_context(ordinal));
  const cudaError_t status = load_modules();
  if (status == cudaSuccess) return "";
  cudaGetLastError();
  if (status == cudaErrorMemoryAllocation) return fmt::format("the {} has no memory left for Krait's code", gpu.name);
  return fmt::format("the {} cannot run this build's code ({}); build Krait with -DCMAKE_CUDA_ARCHITECTURES={}{}",
                     gpu.name, cudaGetErrorString(status), gpu.major, gpu.minor);
} catch (const Error& error) {
  return error.what();
}

std::vector<GpuIdentity> visible_gpus() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "counting the GPUs");
  std::vector<GpuIdentity> gpus(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) gpus[ordinal] = std::to_array(properties_of(ordinal).uuid.bytes);
  return gpus;
}

int current_gpu() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "finding the stream's GPU");
  return ordinal;
}

}  // namespace krait::detail::cuda
