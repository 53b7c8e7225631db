#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "exec/cuda/current.hpp"
#include "exec/device.hpp"
#include "exec/scalar.hpp"

struct cublasContext;
struct cusparseContext;

namespace krait::detail::cuda {

void check(cudaError_t status, const char* action);
void check_library(int status, const char* action);  // For the driver, cuBLAS and cuSPARSE, where 0 is success too.

int attribute(cudaDeviceAttr which, int ordinal);

// Loads this build's code onto the current GPU. CUDA would otherwise do that within the first solve.
cudaError_t load_modules();

// A scalar type as cuBLAS and cuSPARSE name it.
template <class T>
constexpr cudaDataType data_type = std::is_same_v<Real<T>, float> ? (is_complex<T> ? CUDA_C_32F : CUDA_R_32F)
                                                                  : (is_complex<T> ? CUDA_C_64F : CUDA_R_64F);

// Owns a handle of CUDA's that `destroy` frees.
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::integral_constant<decltype(destroy), destroy>>;

// One GPU, with a stream and memory that are Krait's own or the user's.
class Gpu : public Device {
 public:
  Gpu(const Communicator& comm, const Placement& placement, GpuResources resources);
  ~Gpu() override;

  std::string hardware() const override;
  std::string why_no_nccl() const override;
  std::unique_ptr<Transport> open_nccl() override;
  std::string why_not_in(MemorySpace space, const void* pointer) const override;
  void with_gpu_current(const std::function<void()>& calls) const override;
  std::size_t free_bytes() const override;
  std::shared_ptr<void> pin(void* block, std::size_t bytes) override;

  void zero(void* block, std::size_t bytes) override;
  void wait() override;
  void branch() override;
  void after_branch(const std::function<void()>& work) override;
  void merge() override;
  void scan(Offset* counts, Local n) override;
  Buffer<Offset> sort(Buffer<std::uint64_t>& keys, int low_bits, std::int64_t groups) override;
  void begin_range(const char* name) override;
  void end_range() override;
  std::unique_ptr<Recording> record(const std::function<void()>& body) override;

  // A graph is captured on Krait's own stream, since the user's may be the default one, which cannot capture.
  cudaStream_t stream() const override { return recording_ ? own_stream() : resources_.stream.value_or(own_stream()); }
  void while_recording(const std::function<void()>& launches);
  cudaStream_t own_stream() const { return handles_->stream.get(); }
  cudaStream_t branch_stream() const { return handles_->branch.get(); }

  // For calls that can report an earlier kernel's failure. Other ranks may be waiting for a message, so the job ends.
  void require(cudaError_t status, const char* action) const {
    if (status != cudaSuccess) comm().abort_on_lone_error([&] { check(status, action); });
  }

  // With a watch, the host polls where it would block, and calls the watch between its looks.
  void watch_while_waiting(std::function<void()> watch) { watch_ = std::move(watch); }
  cudaError_t drain(cudaStream_t stream) const;
  cudaError_t reach(cudaEvent_t event) const;

  // Call it before a library's function that blocks on the stream.
  void wait_if_watched() { watch_ && !recording_ ? wait() : void(); }

  [[nodiscard]] Current make_current() const { return Current(context_); }
  int multiprocessors() const { return multiprocessors_; }

  // Takes a graph that has ended, to destroy it when the next is recorded: then the GPU has work and the host has time.
  void retire(cudaGraphExec_t graph) noexcept;

  // On stream(). Each is loaded on first use, which takes tenths of a second; see libraries.hpp.
  cublasContext* cublas();
  cusparseContext* cusparse();

 protected:
  // These take untyped kernels, so that they are compiled once and not for each kernel.
  void launch_kernel(const void* kernel, int blocks, int threads, std::size_t shared_bytes, const void** arguments);
  int blocks_on_a_multiprocessor(const void* kernel, int threads) const;

  void queue_copy(void* to, const void* from, std::size_t bytes) override;
  void queue_copy_aside(void* to, const void* from, std::size_t bytes) override;
  void* acquire(std::size_t bytes, Memory where) override;
  void release(void* block, std::size_t bytes, Memory where) noexcept override;

 private:
  struct Handles {
    Owned<cudaStream_t, cudaStreamDestroy> stream, branch;
    Owned<cudaEvent_t, cudaEventDestroy> junction;
    Owned<cudaMemPool_t, cudaMemPoolDestroy> pool;
    std::shared_ptr<cublasContext> cublas;
    std::shared_ptr<cusparseContext> cusparse;
    // By size. They are kept for the next use, because freeing pinned memory waits for the whole GPU.
    std::multimap<std::size_t, Owned<void*, cudaFreeHost>> spare_staging;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> retired_graph;
  };

  template <class Query>
  cudaError_t poll(const Query& query) const;
  bool overlaps_launch(const void* kernel) const;
  bool copy_would_block(void* to, const void* from, std::size_t bytes) const;
  void order(cudaStream_t earlier, cudaStream_t later);
  void free_retired_blocks();

  int ordinal_;
  CUctx_st* context_;
  GpuResources resources_;
  int multiprocessors_ = 0;
  bool recording_ = false;
  std::function<void()> watch_;
  std::unique_ptr<Handles> handles_;
  // Small blocks, which are freed while the host next waits for the GPU. It never outgrows its first capacity.
  std::vector<void*> retired_blocks_;
};

}  // namespace krait::detail::cuda
