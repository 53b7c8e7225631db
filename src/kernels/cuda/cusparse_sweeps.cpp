// cuSPARSE marks its ILU(0) as deprecated, and has nothing in its place.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include <tuple>

#include "kernels/cuda/sweep_kernels.hpp"

namespace krait::detail::cuda {
namespace {

// The three steps of the ILU(0) for a scalar type, and cuSPARSE's name for that type.
template <class T>
auto ilu_functions() {
  if constexpr (std::is_same_v<T, float>) {
    return std::make_tuple(cusparseScsrilu02_bufferSize, cusparseScsrilu02_analysis, cusparseScsrilu02, float{});
  } else if constexpr (std::is_same_v<T, double>) {
    return std::make_tuple(cusparseDcsrilu02_bufferSize, cusparseDcsrilu02_analysis, cusparseDcsrilu02, double{});
  } else if constexpr (std::is_same_v<T, Complex<float>>) {
    return std::make_tuple(cusparseCcsrilu02_bufferSize, cusparseCcsrilu02_analysis, cusparseCcsrilu02, cuComplex{});
  } else {
    return std::make_tuple(cusparseZcsrilu02_bufferSize, cusparseZcsrilu02_analysis, cusparseZcsrilu02,
                           cuDoubleComplex{});
  }
}

}  // namespace

// One triangle of the factors, analysed for solves.
template <class T>
class OrderedSweeps<T>::Triangle {
 public:
  Triangle(Gpu& gpu, const BlockView& F, T* values, cusparseFillMode_t part, T* vector) : gpu_(gpu), rows_(F.rows) {
    cusparseSpMatDescr_t matrix = nullptr;
    check_library(cusparseCreateCsr(&matrix, F.rows, F.rows, F.entries, const_cast<Offset*>(F.offsets),
                                    const_cast<Local*>(F.columns), values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                    CUSPARSE_INDEX_BASE_ZERO, data_type<T>),
                  "cusparseCreateCsr");
    matrix_.reset(matrix);
    auto diagonal = part == CUSPARSE_FILL_MODE_LOWER ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    check_library(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, &part, sizeof part), "naming a triangle");
    check_library(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal),
                  "naming a triangle");
    cusparseSpSVDescr_t analysis = nullptr;
    check_library(cusparseSpSV_createDescr(&analysis), "cusparseSpSV_createDescr");
    analysis_.reset(analysis);

    std::size_t bytes = 0;
    call("cusparseSpSV_bufferSize", vector, vector,
         [&](auto... same) { return cusparseSpSV_bufferSize(same..., &bytes); });
    workspace_ = Buffer<std::byte>(gpu, bytes, "cuSPARSE's workspace");
    call("cusparseSpSV_analysis", vector, vector,
         [&](auto... same) { return cusparseSpSV_analysis(same..., workspace_.data()); });
  }

  void update(T* values) const {
    check_library(cusparseSpSV_updateMatrix(gpu_.cusparse(), analysis_.get(), values, CUSPARSE_SPSV_UPDATE_GENERAL),
                  "cusparseSpSV_updateMatrix");
  }

  void solve(const T* b, T* x) const { call("cusparseSpSV_solve", b, x, cusparseSpSV_solve); }

 private:
  template <class Call>
  void call(const char* name, const T* b, T* x, const Call& function) const {
    cusparseConstDnVecDescr_t input = nullptr;
    check_library(cusparseCreateConstDnVec(&input, rows_, b, data_type<T>), name);
    const Owned<cusparseConstDnVecDescr_t, cusparseDestroyDnVec> owned_input(input);
    cusparseDnVecDescr_t output = nullptr;
    check_library(cusparseCreateDnVec(&output, rows_, x, data_type<T>), name);
    const Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> owned_output(output);
    alignas(sizeof(T)) const T one = 1;
    check_library(function(gpu_.cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), input, output,
                           data_type<T>, CUSPARSE_SPSV_ALG_DEFAULT, analysis_.get()),
                  name);
  }

  Gpu& gpu_;
  Local rows_;
  Owned<cusparseSpMatDescr_t, cusparseDestroySpMat> matrix_;
  Owned<cusparseSpSVDescr_t, cusparseSpSV_destroyDescr> analysis_;
  Buffer<std::byte> workspace_;
};

template <class T>
OrderedSweeps<T>::OrderedSweeps(Gpu& gpu, const BlockView& F)
    : gpu_(gpu), values_(gpu, F.entries, "incomplete factors"), between_(gpu, F.rows, "incomplete factors") {}

template <class T>
OrderedSweeps<T>::~OrderedSweeps() = default;

template <class T>
void OrderedSweeps<T>::eliminate(const FactorView<T>& F) {
  if (F.rows == 0) return;
  const Current current = gpu_.make_current();
  cusparseMatDescr_t kind = nullptr;
  check_library(cusparseCreateMatDescr(&kind), "cusparseCreateMatDescr");
  const Owned<cusparseMatDescr_t, cusparseDestroyMatDescr> owned_kind(kind);
  csrilu02Info_t analysis = nullptr;
  check_library(cusparseCreateCsrilu02Info(&analysis), "cusparseCreateCsrilu02Info");
  const Owned<csrilu02Info_t, cusparseDestroyCsrilu02Info> owned_analysis(analysis);

  auto [measure, analyse, factor, scalar] = ilu_functions<T>();
  auto* values = reinterpret_cast<decltype(scalar)*>(F.values);
  const auto call = [&](auto function, auto... last) {
    check_library(function(gpu_.cusparse(), F.rows, F.entries, kind, values, F.offsets, F.columns, analysis, last...),
                  "cuSPARSE's ILU");
  };
  int bytes = 0;
  call(measure, &bytes);
  const Buffer<std::byte> workspace(gpu_, bytes, "cuSPARSE's workspace");
  call(analyse, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
  call(factor, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
  gpu_.wait();
}

template <class T>
void OrderedSweeps<T>::take(const FactorView<T>& F) {
  if (F.rows == 0) return;
  const Current current = gpu_.make_current();
  gpu_.copy(values_.data(), F.values, values_.bytes());
  if (lower_ && upper_) {
    lower_->update(values_.data());
    upper_->update(values_.data());
    return;
  }
  between_.zero();
  lower_ = std::make_unique<Triangle>(gpu_, F, values_.data(), CUSPARSE_FILL_MODE_LOWER, between_.data());
  upper_ = std::make_unique<Triangle>(gpu_, F, values_.data(), CUSPARSE_FILL_MODE_UPPER, between_.data());
}

template <class T>
void OrderedSweeps<T>::solve(const T* b, T* x) const {
  if (between_.size() == 0) return;
  const Current current = gpu_.make_current();
  lower_->solve(b, between_.data());
  upper_->solve(between_.data(), x);
}

KRAIT_INSTANTIATE_CLASS(OrderedSweeps)

}  // namespace krait::detail::cuda
