#include <tuple>

#include "exec/cuda/libraries.hpp"
#include "kernels/cuda/sweep_kernels.hpp"

namespace krait::detail::cuda {
namespace {

// The three steps of the ILU(0) for a scalar type, and cuSPARSE's name for that type.
template <class T>
auto ilu_functions() {
  if constexpr (std::is_same_v<T, float>) {
    return std::make_tuple(KRAIT_CUSPARSE(Scsrilu02_bufferSize), KRAIT_CUSPARSE(Scsrilu02_analysis),
                           KRAIT_CUSPARSE(Scsrilu02), float{});
  } else if constexpr (std::is_same_v<T, double>) {
    return std::make_tuple(KRAIT_CUSPARSE(Dcsrilu02_bufferSize), KRAIT_CUSPARSE(Dcsrilu02_analysis),
                           KRAIT_CUSPARSE(Dcsrilu02), double{});
  } else if constexpr (std::is_same_v<T, Complex<float>>) {
    return std::make_tuple(KRAIT_CUSPARSE(Ccsrilu02_bufferSize), KRAIT_CUSPARSE(Ccsrilu02_analysis),
                           KRAIT_CUSPARSE(Ccsrilu02), cuComplex{});
  } else {
    return std::make_tuple(KRAIT_CUSPARSE(Zcsrilu02_bufferSize), KRAIT_CUSPARSE(Zcsrilu02_analysis),
                           KRAIT_CUSPARSE(Zcsrilu02), cuDoubleComplex{});
  }
}

}  // namespace

// One triangle of the factors, analysed for solves.
template <class T>
class OrderedSweeps<T>::Triangle {
 public:
  Triangle(Gpu& gpu, const BlockView& F, T* values, cusparseFillMode_t part, T* vector) : gpu_(gpu), rows_(F.rows) {
    cusparseSpMatDescr_t matrix = nullptr;
    check_library(KRAIT_CUSPARSE(CreateCsr)(&matrix, F.rows, F.rows, F.entries, const_cast<Offset*>(F.offsets),
                                            const_cast<Local*>(F.columns), values, CUSPARSE_INDEX_32I,
                                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<T>),
                  "cusparseCreateCsr");
    matrix_.reset(matrix, KRAIT_CUSPARSE(DestroySpMat));
    auto diagonal = part == CUSPARSE_FILL_MODE_LOWER ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    check_library(KRAIT_CUSPARSE(SpMatSetAttribute)(matrix, CUSPARSE_SPMAT_FILL_MODE, &part, sizeof part),
                  "naming a triangle");
    check_library(KRAIT_CUSPARSE(SpMatSetAttribute)(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal),
                  "naming a triangle");
    cusparseSpSVDescr_t analysis = nullptr;
    check_library(KRAIT_CUSPARSE(SpSV_createDescr)(&analysis), "cusparseSpSV_createDescr");
    analysis_.reset(analysis, KRAIT_CUSPARSE(SpSV_destroyDescr));

    std::size_t bytes = 0;
    call("cusparseSpSV_bufferSize", vector, vector,
         [&](auto... same) { return KRAIT_CUSPARSE(SpSV_bufferSize)(same..., &bytes); });
    workspace_ = Buffer<std::byte>(gpu, bytes, "cuSPARSE's workspace");
    call("cusparseSpSV_analysis", vector, vector,
         [&](auto... same) { return KRAIT_CUSPARSE(SpSV_analysis)(same..., workspace_.data()); });
  }

  void update(T* values) const {
    check_library(
        KRAIT_CUSPARSE(SpSV_updateMatrix)(gpu_.cusparse(), analysis_.get(), values, CUSPARSE_SPSV_UPDATE_GENERAL),
        "cusparseSpSV_updateMatrix");
  }

  void solve(const T* b, T* x) const { call("cusparseSpSV_solve", b, x, KRAIT_CUSPARSE(SpSV_solve)); }

 private:
  template <class Call>
  void call(const char* name, const T* b, T* x, const Call& function) const {
    cusparseConstDnVecDescr_t input = nullptr;
    check_library(KRAIT_CUSPARSE(CreateConstDnVec)(&input, rows_, b, data_type<T>), name);
    const auto owned_input = owned(input, KRAIT_CUSPARSE(DestroyDnVec));
    cusparseDnVecDescr_t output = nullptr;
    check_library(KRAIT_CUSPARSE(CreateDnVec)(&output, rows_, x, data_type<T>), name);
    const auto owned_output = owned(output, KRAIT_CUSPARSE(DestroyDnVec));
    alignas(sizeof(T)) const T one = 1;
    check_library(function(gpu_.cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), input, output,
                           data_type<T>, CUSPARSE_SPSV_ALG_DEFAULT, analysis_.get()),
                  name);
  }

  Gpu& gpu_;
  Local rows_;
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::shared_ptr<cusparseSpSVDescr> analysis_;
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
  check_library(KRAIT_CUSPARSE(CreateMatDescr)(&kind), "cusparseCreateMatDescr");
  const auto owned_kind = owned(kind, KRAIT_CUSPARSE(DestroyMatDescr));
  csrilu02Info_t analysis = nullptr;
  check_library(KRAIT_CUSPARSE(CreateCsrilu02Info)(&analysis), "cusparseCreateCsrilu02Info");
  const auto owned_analysis = owned(analysis, KRAIT_CUSPARSE(DestroyCsrilu02Info));

  auto [measure, analyse, factor, scalar] = ilu_functions<T>();
  auto* values = reinterpret_cast<decltype(scalar)*>(F.values);
  const auto call = [&](auto function, Local rows, Offset entries, auto... last) {
    check_library(function(gpu_.cusparse(), rows, entries, kind, values, F.offsets, F.columns, analysis, last...),
                  "cuSPARSE's ILU");
  };
  // cuSPARSE gives the workspace's size as an int. The size grows in proportion to the rows and the entries, so that
  // of a large matrix is asked for a fraction of it, which cannot overflow.
  const int parts = 1 + F.entries / (1 << 24);
  int bytes_of_part = 0;
  call(measure, (F.rows - 1) / parts + 1, (F.entries - 1) / parts + 1, &bytes_of_part);
  const Buffer<std::byte> workspace(gpu_, std::size_t(bytes_of_part) * parts, "cuSPARSE's workspace");
  call(analyse, F.rows, F.entries, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
  call(factor, F.rows, F.entries, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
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
