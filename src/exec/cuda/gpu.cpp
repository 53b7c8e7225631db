#include "exec/cuda/gpu.hpp"

#include <cublas_v2.h>
#include <cusparse.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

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

std::vector<GpuIdentity> visible_gpus() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "counting the GPUs");
  std::vector<GpuIdentity> gpus(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "querying the GPU");
    gpus[ordinal] = std::to_array(properties.uuid.bytes);
  }
  return gpus;
}

int current_gpu() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "finding the stream's GPU");
  return ordinal;
}

Gpu::Gpu(const Communicator& comm, const Placement& placement, GpuResources resources)
    : Device(Backend::cuda, comm, placement),
      ordinal_(placement.gpu.value()),
      context_(primary_context(ordinal_)),
      resources_(std::move(resources)) {
  if (!resources_.allocate != !resources_.deallocate)
    throw Error("GpuResources needs both allocate and deallocate, or neither");
  const Current current = make_current();
  multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, ordinal_);
  auto handles = std::make_unique<Handles>();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  handles->stream.reset(stream);
  constexpr int urgent = -100;  // CUDA takes the highest priority that it has.
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent), "creating a stream");
  handles->branch.reset(stream);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  handles->junction.reset(event);

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal_};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  handles->pool.reset(pool);
  auto keep_all = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "creating a memory pool");
  handles_ = std::move(handles);
}

Gpu::~Gpu() {
  const Current current = make_current();
  cudaStreamSynchronize(Gpu::stream());
  handles_.reset();
}

std::string Gpu::why_not_in(MemorySpace space, const void* pointer) const {
  const Current current = make_current();
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, pointer), "looking at a pointer");
  const bool on_device = found.type == cudaMemoryTypeDevice;
  if (space == MemorySpace::host) return on_device ? "a device pointer was given as a host pointer" : "";
  if (!on_device && found.type != cudaMemoryTypeManaged) return "a host pointer was given as a device pointer";
  if (on_device && found.device != ordinal_)
    return fmt::format("the array is on GPU {}, and this Context uses {}", found.device, ordinal_);
  return "";
}

std::string Gpu::hardware() const {
  const Current current = make_current();
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal_), "querying the GPU");
  return fmt::format("{}, device {}", properties.name, ordinal_);
}

void Gpu::with_gpu_current(const std::function<void()>& calls) const {
  const Current current = make_current();
  calls();
}

// The pool keeps what Krait has freed.
std::size_t Gpu::free_bytes() const {
  const Current current = make_current();
  std::size_t free = 0, total = 0;
  std::uint64_t reserved = 0, used = 0;
  check(cudaMemGetInfo(&free, &total), "querying the GPU");
  check(cudaMemPoolGetAttribute(handles_->pool.get(), cudaMemPoolAttrReservedMemCurrent, &reserved),
        "querying the GPU");
  check(cudaMemPoolGetAttribute(handles_->pool.get(), cudaMemPoolAttrUsedMemCurrent, &used), "querying the GPU");
  return free + reserved - used;
}

void Gpu::queue_copy(void* to, const void* from, std::size_t bytes) {
  const Current current = make_current();
  require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "a copy");
}

void Gpu::zero(void* block, std::size_t bytes) {
  const Current current = make_current();
  if (bytes > 0) require(cudaMemsetAsync(block, 0, bytes, stream()), "clearing memory");
}

void Gpu::wait() {
  const Current current = make_current();
  require(cudaStreamSynchronize(stream()), "a kernel");
}

void Gpu::order(cudaStream_t earlier, cudaStream_t later) {
  const Current current = make_current();
  require(cudaEventRecord(handles_->junction.get(), earlier), "ordering a message");
  require(cudaStreamWaitEvent(later, handles_->junction.get()), "ordering a message");
}

void Gpu::branch() { order(stream(), branch_stream()); }

void Gpu::merge() { order(branch_stream(), stream()); }

void Gpu::queue_copy_aside(void* to, const void* from, std::size_t bytes) {
  const Current current = make_current();
  require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, branch_stream()), "a copy");
}

void Gpu::after_branch(const std::function<void()>& work) {
  const Current current = make_current();
  require(cudaStreamSynchronize(branch_stream()), "a kernel");
  work();
}

void Gpu::begin_range(const char* name) { nvtxRangePushA(name); }

void Gpu::end_range() { nvtxRangePop(); }

std::unique_ptr<Recording> Gpu::record(const std::function<void()>& body) {
  const Current current = make_current();
  return capture_graph(*this, body);
}

void Gpu::while_recording(const std::function<void()>& launches) {
  recording_ = true;
  const std::unique_ptr<bool, void (*)(bool*)> reset(&recording_, [](bool* flag) { *flag = false; });
  launches();
}

bool Gpu::overlaps_launch(const void* kernel) const {
  if (!recording_) return false;
  // This depends on the architecture that the kernel was compiled for: before 9.0, pass_gate() does not wait.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion >= 90;
}

cublasContext* Gpu::cublas() {
  const Current current = make_current();
  if (!handles_->cublas) {
    cublasHandle_t handle = nullptr;
    check_library(cublasCreate(&handle), "cublasCreate");
    handles_->cublas.reset(handle, cublasDestroy);
  }
  check_library(cublasSetStream(handles_->cublas.get(), stream()), "cublasSetStream");
  return handles_->cublas.get();
}

cusparseContext* Gpu::cusparse() {
  const Current current = make_current();
  if (!handles_->cusparse) {
    cusparseHandle_t handle = nullptr;
    check_library(cusparseCreate(&handle), "cusparseCreate");
    handles_->cusparse.reset(handle, cusparseDestroy);
  }
  check_library(cusparseSetStream(handles_->cusparse.get(), stream()), "cusparseSetStream");
  return handles_->cusparse.get();
}

void* Gpu::acquire(std::size_t bytes, Memory where) {
  if (where == Memory::host) return Device::acquire(bytes, where);
  const Current current = make_current();
  if (where == Memory::backend && resources_.allocate) return resources_.allocate(bytes, stream());
  if (where == Memory::staging && handles_->spare_staging.contains(bytes)) {
    return handles_->spare_staging.extract(bytes).mapped().release();
  }
  void* block = nullptr;
  const cudaError_t status = where == Memory::staging ? cudaMallocHost(&block, bytes)
                             : where == Memory::exposed
                                 ? cudaMalloc(&block, bytes)
                                 : cudaMallocFromPoolAsync(&block, bytes, handles_->pool.get(), stream());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "an allocation");
  return block;
}

void Gpu::release(void* block, std::size_t bytes, Memory where) noexcept {
  if (where == Memory::host) return Device::release(block, bytes, where);
  const Current current = make_current();
  if (where == Memory::staging) {
    cudaStreamSynchronize(stream());
    handles_->spare_staging.emplace(bytes, block);
  } else if (where == Memory::exposed) {
    cudaFree(block);
  } else if (resources_.deallocate) {
    resources_.deallocate(block, bytes, stream());
  } else {
    cudaFreeAsync(block, stream());
  }
}

}  // namespace krait::detail::cuda
