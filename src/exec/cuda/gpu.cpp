#include "exec/cuda/gpu.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdint>
#include <krait/error.hpp>
#include <limits>

#include "exec/cuda/graph.hpp"
#include "exec/cuda/libraries.hpp"

namespace krait::detail::cuda {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so it must not surface again in the program's own calls.
  throw Error(fmt::format("CUDA failed in {}: {}", action, cudaGetErrorString(status)),
              status == cudaErrorMemoryAllocation ? Error::Kind::out_of_memory : Error::Kind::system);
}

void check_library(int status, const char* action) {
  if (status != 0) throw Error(fmt::format("{} failed with status {}", action, status), Error::Kind::system);
}

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "querying the GPU");
  return value;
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
  retired_blocks_.reserve(128);
}

Gpu::~Gpu() {
  const Current current = make_current();
  free_retired_blocks();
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

// Copies work without it, only more slowly, so a refusal is no error.
std::shared_ptr<void> Gpu::pin(void* block, std::size_t bytes) {
  const Current current = make_current();
  if (cudaHostRegister(block, bytes, cudaHostRegisterDefault) != cudaSuccess) return cudaGetLastError(), nullptr;
  return {block, [context = context_](void* pinned) {
            const Current again(context);
            cudaHostUnregister(pinned);
          }};
}

// CUDA waits for the stream within a copy to pageable memory, or a large one from there.
bool Gpu::copy_would_block(void* to, const void* from, std::size_t bytes) const {
  const auto is_pageable = [](const void* pointer) {
    cudaPointerAttributes found{};
    return cudaPointerGetAttributes(&found, pointer) == cudaSuccess && found.type == cudaMemoryTypeUnregistered;
  };
  return is_pageable(to) || (bytes > 65536 && is_pageable(from));
}

void Gpu::queue_copy(void* to, const void* from, std::size_t bytes) {
  const Current current = make_current();
  if (watch_ && copy_would_block(to, from, bytes)) wait_if_watched();
  require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "a copy");
}

void Gpu::zero(void* block, std::size_t bytes) {
  const Current current = make_current();
  if (bytes > 0) require(cudaMemsetAsync(block, 0, bytes, stream()), "clearing memory");
}

template <class Query>
cudaError_t Gpu::poll(const Query& query) const {
  constexpr int looks_between_watches = 100;
  for (int looks = 1;; ++looks) {
    if (const cudaError_t status = query(); status != cudaErrorNotReady) return watch_(), status;
    if (looks % looks_between_watches == 0) watch_();
  }
}

cudaError_t Gpu::drain(cudaStream_t stream) const {
  return watch_ ? poll([&] { return cudaStreamQuery(stream); }) : cudaStreamSynchronize(stream);
}

cudaError_t Gpu::reach(cudaEvent_t event) const {
  return watch_ ? poll([&] { return cudaEventQuery(event); }) : cudaEventSynchronize(event);
}

void Gpu::wait() {
  const Current current = make_current();
  free_retired_blocks();
  require(drain(stream()), "a kernel");
}

void Gpu::free_retired_blocks() {
  for (void* block : retired_blocks_) cudaFreeAsync(block, Gpu::stream());
  retired_blocks_.clear();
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
  require(drain(branch_stream()), "a kernel");
  work();
}

void Gpu::begin_range(const char* name) { nvtxRangePushA(name); }

void Gpu::end_range() { nvtxRangePop(); }

std::unique_ptr<Recording> Gpu::record(const std::function<void()>& body) {
  const Current current = make_current();
  handles_->retired_graph.reset();
  return capture_graph(*this, body);
}

void Gpu::retire(cudaGraphExec_t graph) noexcept {
  turns().do_or_leave([this, graph] {
    const Current current = make_current();
    handles_->retired_graph.reset(graph);
  });
}

void Gpu::while_recording(const std::function<void()>& launches) {
  recording_ = true;
  const std::unique_ptr<bool, void (*)(bool*)> reset(&recording_, [](bool* flag) { *flag = false; });
  launches();
}

// Whether this kernel may be launched while the one before it still runs (programmatic dependent launch).
bool Gpu::overlaps_launch(const void* kernel) const {
  if (!recording_) return false;
  // This depends on the architecture that the kernel was compiled for: before 9.0, pass_gate() does not wait.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion >= 90;
}

void Gpu::launch_kernel(const void* kernel, int blocks, int threads, std::size_t shared_bytes, const void** arguments) {
  const Current current = make_current();
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(threads), shared_bytes,
                                  stream(),     &overlap,      overlaps_launch(kernel) ? 1U : 0U};
  count_kernel();
  require(cudaLaunchKernelExC(&config, kernel, const_cast<void**>(arguments)), "launching a kernel");
}

int Gpu::blocks_on_a_multiprocessor(const void* kernel, int threads) const {
  const Current current = make_current();
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0), "loading a kernel");
  return blocks;
}

cublasContext* Gpu::cublas() {
  const Current current = make_current();
  const Cublas& library = Cublas::get();
  if (!handles_->cublas) {
    cublasHandle_t handle = nullptr;
    check_library(library.create(&handle), "cublasCreate");
    handles_->cublas.reset(handle, library.destroy);
  }
  check_library(library.set_stream(handles_->cublas.get(), stream()), "cublasSetStream");
  return handles_->cublas.get();
}

cusparseContext* Gpu::cusparse() {
  const Current current = make_current();
  if (!handles_->cusparse) {
    cusparseHandle_t handle = nullptr;
    check_library(KRAIT_CUSPARSE(Create)(&handle), "cusparseCreate");
    handles_->cusparse.reset(handle, KRAIT_CUSPARSE(Destroy));
  }
  check_library(KRAIT_CUSPARSE(SetStream)(handles_->cusparse.get(), stream()), "cusparseSetStream");
  return handles_->cusparse.get();
}

void* Gpu::acquire(std::size_t bytes, Memory where) {
  if (where == Memory::host) return Device::acquire(bytes, where);
  const Current current = make_current();
  if (where == Memory::backend && resources_.allocate) return resources_.allocate(bytes, stream());
  if (where == Memory::staging && handles_->spare_staging.contains(bytes)) {
    return handles_->spare_staging.extract(bytes).mapped().release();
  }
  if (where != Memory::backend) wait_if_watched();  // Only the pool allocates without waiting for the GPU.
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
    drain(stream());
    handles_->spare_staging.emplace(bytes, block);
  } else if (where == Memory::exposed) {
    cudaFree(block);
  } else if (resources_.deallocate) {
    resources_.deallocate(block, bytes, stream());
  } else if (bytes <= 256 * 1024 && retired_blocks_.size() < retired_blocks_.capacity()) {
    retired_blocks_.push_back(block);
  } else {
    cudaFreeAsync(block, stream());
  }
}

}  // namespace krait::detail::cuda
