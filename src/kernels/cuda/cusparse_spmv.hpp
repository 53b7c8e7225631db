#pragma once

#include <cstddef>
#include <memory>

#include "exec/buffer.hpp"
#include "exec/cuda/gpu.hpp"
#include "kernels/csr.hpp"

struct cusparseSpMatDescr;

namespace krait::detail::cuda {

// y = A x by cuSPARSE, with its algorithm that gives the same bits in every run. It knows no gate.
// Its analysis is of the pattern only, so the values may change.
template <class T>
class CusparseSpmv {
 public:
  CusparseSpmv(Gpu& gpu, const CsrView<T>& A);

  void multiply(const T* x, T* y) const;

 private:
  template <class Call>
  void call(const char* name, const T* x, T* y, const Call& function) const;

  Gpu& gpu_;
  Local rows_;
  Local cols_;
  std::shared_ptr<const cusparseSpMatDescr> matrix_;
  Buffer<std::byte> workspace_;
};

}  // namespace krait::detail::cuda
