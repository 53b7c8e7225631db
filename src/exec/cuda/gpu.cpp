#include "exec/cuda/gpu.hpp"

#include <cublas_v2.h>
#include <cusparse.h>
#include <fmt/core.h>

#include <cstdint>
#include <krait/error.hpp>
#include <limits>

#include "exec/backends.hpp"
#include "exec/cuda/graph.hpp"

namespace krait::detail::cuda {
namespace {

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "querying the GPU");
  return value;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so it must not surface again in the program's own calls.
  throw Error(fmt::format("CUDA failed in {}: {}", action, cudaGetErrorString(status)),
              status == cudaErrorMemoryAllocation ? Error::Kind::out_of_memory : Error::Kind::system);
}

void check_library(int status, const char* action) {
  if (status != 0) throw Error(fmt::format("{} failed with status {}", action, status), Error::Kind::system);
}

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "none was found";
  cudaGetLastError();
  return status == cudaErrorInsufficientDriver ? "there is no NVIDIA driver, or it is older than this CUDA runtime"
                                               : cudaGetErrorString(status);
}

Gpu::Gpu(const Communicator& comm, int ordinal)
    : Device(Backend::cuda, comm),
      ordinal_(ordinal),
      multiprocessors_(attribute(cudaDevAttrMultiProcessorCount, ordinal)) {
  check(cudaSetDevice(ordinal), "choosing the GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream);

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  pool_.reset(pool);
  auto keep_all = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "creating a memory pool");
}

Gpu::~Gpu() { cudaStreamSynchronize(stream()); }

std::string Gpu::hardware() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal_), "querying the GPU");
  return fmt::format("{}, device {}", properties.name, ordinal_);
}

void Gpu::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "a copy");
}

void Gpu::zero(void* block, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(block, 0, bytes, stream()), "clearing memory");
}

void Gpu::wait() { check(cudaStreamSynchronize(stream()), "a kernel"); }

std::unique_ptr<Recording> Gpu::record(const std::function<void()>& body) {
  return capture_graph(*this, [&] {
    recording_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> reset(&recording_, [](bool* flag) { *flag = false; });
    body();
  });
}

bool Gpu::overlaps_launch(const void* kernel) const {
  if (!recording_) return false;
  // What counts is not the card but the code: that for older cards lacks the wait in pass_gate().
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion >= 90;
}

cublasContext* Gpu::cublas() {
  if (!cublas_) {
    cublasHandle_t handle = nullptr;
    check_library(cublasCreate(&handle), "cublasCreate");
    cublas_.reset(handle, cublasDestroy);
    check_library(cublasSetStream(handle, stream()), "cublasSetStream");
  }
  return cublas_.get();
}

cusparseContext* Gpu::cusparse() {
  if (!cusparse_) {
    cusparseHandle_t handle = nullptr;
    check_library(cusparseCreate(&handle), "cusparseCreate");
    cusparse_.reset(handle, cusparseDestroy);
    check_library(cusparseSetStream(handle, stream()), "cusparseSetStream");
  }
  return cusparse_.get();
}

void* Gpu::acquire(std::size_t bytes, Memory where) {
  if (where == Memory::host) return Device::acquire(bytes, where);
  void* block = nullptr;
  const cudaError_t status = where == Memory::staging ? cudaMallocHost(&block, bytes)
                                                      : cudaMallocFromPoolAsync(&block, bytes, pool_.get(), stream());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "an allocation");
  return block;
}

void Gpu::release(void* block, Memory where) noexcept {
  if (where == Memory::host) {
    Device::release(block, where);
  } else if (where == Memory::staging) {
    cudaStreamSynchronize(stream());
    cudaFreeHost(block);
  } else {
    cudaFreeAsync(block, stream());
  }
}

}  // namespace krait::detail::cuda
