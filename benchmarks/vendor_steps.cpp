// The same steps as a program would write them with cuSPARSE on CSR, at its default algorithm, and cuBLAS.
#include <cublas_v2.h>
#include <cusparse.h>

#include <cmath>

#include "bench.hpp"
#include "exec/cuda/gpu.hpp"
#include "linalg/matrix.hpp"

#include "solvers/krylov/hessenberg.hpp"

namespace bench {
namespace {

using krait::detail::Buffer;
using krait::detail::cuda::Gpu;
using krait::detail::cuda::Owned;

constexpr double one = 1;
constexpr double zero = 0;
constexpr double minus_one = -1;

void ok(int status) { krait::detail::cuda::check_library(status, "a call of the baseline's"); }

class Vendor {
 public:
  Vendor(const Matrix& A, const Vector& b)
      : gpu_(static_cast<Gpu&>(krait::detail::device_of(A.context()))),
        blas_(gpu_.cublas()),
        n_(static_cast<int>(A.rows())),
        b_(b.data()),
        inverse_diagonal_(A.left_vector()),
        storage_(gpu_, std::size_t(n_) * (restart + 2), "the baseline's vectors"),
        h_(gpu_, restart, "the baseline's vectors") {
    inverse_diagonal_.fill(1);
    inverse_diagonal_.pointwise_divide(inverse_diagonal_, A.diagonal());
    storage_.zero();
    const auto csr = as_matrix(*krait::detail::map_of(A))->local();
    cusparseConstSpMatDescr_t matrix = nullptr;
    ok(cusparseCreateConstCsr(&matrix, n_, n_, csr.entries, csr.offsets, csr.columns, csr.values, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    matrix_.reset(matrix);
    for (auto* descriptor : {&in_, &out_}) {
      cusparseDnVecDescr_t made = nullptr;
      ok(cusparseCreateDnVec(&made, n_, vector(descriptor == &in_ ? 0 : 1), CUDA_R_64F));
      descriptor->reset(made);
    }
    std::size_t bytes = 0;
    spmv_call(cusparseSpMV_bufferSize, &bytes);
    workspace_ = Buffer<std::byte>(gpu_, bytes, "cuSPARSE's workspace");
    spmv_call(cusparseSpMV_preprocess, workspace_.data());
  }

  void product() { multiply(b_, vector(0)); }
  double product_norm() { return norm(vector(0)); }

  void start_cg() {
    ok(cublasDcopy(blas_, n_, b_, 1, vector(r), 1));
    jacobi(vector(r), vector(p));
    rz_ = dot(vector(r), vector(p));
  }

  double cg_step() {
    multiply(vector(p), vector(w));
    const double alpha = rz_ / dot(vector(p), vector(w));
    axpy(alpha, vector(p), vector(x));
    axpy(-alpha, vector(w), vector(r));
    const double residual = norm(vector(r));
    jacobi(vector(r), vector(z));
    const double old_rz = std::exchange(rz_, dot(vector(r), vector(z)));
    scale(rz_ / old_rz, vector(p));
    axpy(1, vector(z), vector(p));
    return residual;
  }

  // One cycle from the right, without the update of x.
  double gmres_cycle() {
    double* preconditioned = vector(restart + 1);
    std::vector<double> storage(krait::detail::Hessenberg<double>::storage_size(restart));
    krait::detail::Hessenberg<double> small(storage.data(), restart);
    ok(cublasDcopy(blas_, n_, b_, 1, vector(0), 1));
    small.restart(normalise(vector(0)));
    for (int j = 1; j <= restart; ++j) {
      jacobi(vector(j - 1), preconditioned);
      multiply(preconditioned, vector(j));
      ok(cublasDgemv(blas_, CUBLAS_OP_T, n_, j, &one, vector(0), n_, vector(j), 1, &zero, h_.data(), 1));
      ok(cublasDgemv(blas_, CUBLAS_OP_N, n_, j, &minus_one, vector(0), n_, h_.data(), 1, &one, vector(j), 1));
      const double below = normalise(vector(j));
      small.append(h_.download().data(), below, 0);
    }
    return small.residual();
  }

 private:
  enum CgVector { x, r, z, p, w };

  double* vector(int which) const { return storage_.data() + std::size_t(n_) * which; }

  template <class Function, class Last>
  void spmv_call(Function function, Last last) {
    ok(function(gpu_.cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), in_.get(), &zero, out_.get(),
                CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  }

  void multiply(const double* in, double* out) {
    ok(cusparseDnVecSetValues(in_.get(), const_cast<double*>(in)));
    ok(cusparseDnVecSetValues(out_.get(), out));
    spmv_call(cusparseSpMV, workspace_.data());
  }

  void jacobi(const double* in, double* out) {
    ok(cublasDdgmm(blas_, CUBLAS_SIDE_LEFT, n_, 1, in, n_, inverse_diagonal_.data(), 1, out, n_));
  }

  double dot(const double* left, const double* right) {
    double result = 0;
    ok(cublasDdot(blas_, n_, left, 1, right, 1, &result));
    return result;
  }

  double norm(const double* v) {
    double result = 0;
    ok(cublasDnrm2(blas_, n_, v, 1, &result));
    return result;
  }

  double normalise(double* v) {
    const double size = norm(v);
    scale(1 / size, v);
    return size;
  }

  void axpy(double alpha, const double* from, double* to) { ok(cublasDaxpy(blas_, n_, &alpha, from, 1, to, 1)); }
  void scale(double alpha, double* v) { ok(cublasDscal(blas_, n_, &alpha, v, 1)); }

  Gpu& gpu_;
  cublasHandle_t blas_;
  int n_;
  const double* b_;
  Vector inverse_diagonal_;
  Buffer<double> storage_;
  Buffer<double> h_;
  Buffer<std::byte> workspace_;
  Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat> matrix_;
  Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> in_;
  Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> out_;
  double rz_ = 0;
};

}  // namespace

std::optional<Baseline> vendor_step(Step step, const Matrix& A, const Vector& b) {
  const krait::Context& context = A.context();
  if (!has_baselines(context)) return std::nullopt;
  Vendor vendor(A, b);
  double check = 0;
  if (step == Step::spmv) {
    const double seconds = median_seconds(context, [&] { vendor.product(); });
    return Baseline{seconds, vendor.product_norm()};
  }
  if (step == Step::gmres) {
    const double seconds = median_seconds(context, [&] { check = vendor.gmres_cycle(); });
    return Baseline{seconds / restart, check};
  }
  std::vector<double> samples(5);
  for (double& sample : samples) {
    vendor.start_cg();
    sample = seconds_of(
        context, [&] { check = vendor.cg_step(); }, restart);
  }
  return Baseline{median(samples), check};
}

}  // namespace bench
