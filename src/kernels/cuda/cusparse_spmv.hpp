#pragma once

#include <cstddef>
#include <memory>

#include "exec/buffer.hpp"
#include "exec/cuda/gpu.hpp"
#include "kernels/structure.hpp"

struct cusparseSpMatDescr;

namespace krait::detail::cuda {

template <class T>
struct StoredRows;

// The CSR product by cuSPARSE, with the algorithm that gives the same bits in every run. It ignores the gate, so it
// writes only scratch. Its analysis is of the pattern only, so the values may change.
template <class T>
class CusparseSpmv : public CsrInPlace<T> {
 public:
  static constexpr Format format = Format::csr;

  static bool can_hold(const BlockView& A, const Structure& /*structure*/) { return A.entries > 0; }
  static bool is_available();

  // With one thread a row, as in slices, a product lasts at least as long as its longest row, and a warp as long as
  // its own longest. The benchmark's "formats" table measures where cuSPARSE overtakes.
  static bool pays(const BlockView& A, const Structure& structure) {
    return A.longest_row > 100 + A.entries / 60000 || structure.slice_entries > 7 * std::int64_t{A.entries} + 1000000;
  }

  CusparseSpmv(Gpu& gpu, const CsrView<T>& A, const Structure& structure);
  static std::string name() { return "CSR, by cuSPARSE"; }

  template <class Use>
  void with_rows(const CsrView<T>& A, const T* x, T* scratch, const Use& use) const {
    multiply(x, scratch);
    use(StoredRows<T>{A.rows, scratch});
  }

 private:
  void multiply(const T* x, T* y) const;

  template <class Call>
  void call(const char* name, const T* x, T* y, const Call& function) const;

  Gpu& gpu_;
  Local rows_;
  Local cols_;
  std::shared_ptr<const cusparseSpMatDescr> matrix_;
  Buffer<std::byte> workspace_;
};

}  // namespace krait::detail::cuda
