#include "kernels/cuda/cusparse_spmv.hpp"

#include "exec/cuda/libraries.hpp"

namespace krait::detail::cuda {

template <class T>
bool CusparseSpmv<T>::is_available() {
  return cusparse_library().fault().empty();
}

// cuSPARSE's three SpMV functions differ in their last argument only.
template <class T>
template <class Call>
void CusparseSpmv<T>::call(const char* name, const T* x, T* y, const Call& function) const {
  const Current current = gpu_.make_current();
  cusparseConstDnVecDescr_t input = nullptr;
  check_library(KRAIT_CUSPARSE(CreateConstDnVec)(&input, cols_, x, data_type<T>), name);
  const auto owned_input = owned(input, KRAIT_CUSPARSE(DestroyDnVec));
  cusparseDnVecDescr_t output = nullptr;
  check_library(KRAIT_CUSPARSE(CreateDnVec)(&output, rows_, y, data_type<T>), name);
  const auto owned_output = owned(output, KRAIT_CUSPARSE(DestroyDnVec));
  alignas(sizeof(T)) const T one = 1;
  alignas(sizeof(T)) const T zero = 0;
  check_library(function(gpu_.cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), input, &zero, output,
                         data_type<T>, CUSPARSE_SPMV_CSR_ALG2),
                name);
}

template <class T>
CusparseSpmv<T>::CusparseSpmv(Gpu& gpu, const CsrView<T>& A, const Structure& structure)
    : CsrInPlace<T>(gpu, A, structure), gpu_(gpu), rows_(A.rows), cols_(A.cols) {
  cusparseConstSpMatDescr_t matrix = nullptr;
  check_library(
      KRAIT_CUSPARSE(CreateConstCsr)(&matrix, A.rows, A.cols, A.entries, A.offsets, A.columns, A.values,
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<T>),
      "cusparseCreateConstCsr");
  matrix_.reset(matrix, KRAIT_CUSPARSE(DestroySpMat));

  const Buffer<T> x(gpu, cols_, "cuSPARSE's analysis");
  const Buffer<T> y(gpu, rows_, "cuSPARSE's analysis");
  std::size_t bytes = 0;
  call("cusparseSpMV_bufferSize", x.data(), y.data(),
       [&](auto... same) { return KRAIT_CUSPARSE(SpMV_bufferSize)(same..., &bytes); });
  workspace_ = Buffer<std::byte>(gpu, bytes, "cuSPARSE's workspace");
  call("cusparseSpMV_preprocess", x.data(), y.data(),
       [&](auto... same) { return KRAIT_CUSPARSE(SpMV_preprocess)(same..., workspace_.data()); });
}

template <class T>
void CusparseSpmv<T>::multiply(const T* x, T* y) const {
  call("cusparseSpMV", x, y, [&](auto... same) { return KRAIT_CUSPARSE(SpMV)(same..., workspace_.data()); });
}

KRAIT_INSTANTIATE_CLASS(CusparseSpmv)

}  // namespace krait::detail::cuda
