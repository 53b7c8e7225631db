#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <memory>
#include <string>
#include <type_traits>

#include "exec/device.hpp"
#include "exec/scalar.hpp"

struct cublasContext;
struct cusparseContext;

namespace krait::detail::cuda {

void check(cudaError_t status, const char* action);
void check_library(int status, const char* action);  // For cuBLAS and cuSPARSE, where 0 is success too.

// A scalar type as cuBLAS and cuSPARSE name it.
template <class T>
constexpr cudaDataType data_type = std::is_same_v<Real<T>, float> ? (is_complex<T> ? CUDA_C_32F : CUDA_R_32F)
                                                                  : (is_complex<T> ? CUDA_C_64F : CUDA_R_64F);

// Owns a handle of CUDA's that `destroy` frees.
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::integral_constant<decltype(destroy), destroy>>;

// One GPU, with a stream and a memory pool of Krait's own.
class Gpu : public Device {
 public:
  Gpu(const Communicator& comm, int ordinal);
  ~Gpu() override;

  std::string hardware() const override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void zero(void* block, std::size_t bytes) override;
  void wait() override;
  std::unique_ptr<Recording> record(const std::function<void()>& body) override;

  cudaStream_t stream() const { return stream_.get(); }
  int multiprocessors() const { return multiprocessors_; }

  // Whether this kernel, launched now, may take its place on the GPU while the one before it still runs.
  bool overlaps_launch(const void* kernel) const;

  // Made on first use, because each costs tens of milliseconds.
  cublasContext* cublas();
  cusparseContext* cusparse();

 protected:
  void* acquire(std::size_t bytes, Memory where) override;
  void release(void* block, Memory where) noexcept override;

 private:
  int ordinal_;
  int multiprocessors_ = 0;

  bool recording_ = false;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  std::shared_ptr<cublasContext> cublas_;
  std::shared_ptr<cusparseContext> cusparse_;
};

}  // namespace krait::detail::cuda
