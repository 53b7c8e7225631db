// The same steps as a program would write them with cuSPARSE on CSR, at its default algorithm, and cuBLAS.
#include <cublas_v2.h>
#include <cusparse.h>

#include <cmath>

#include "bench.hpp"
#include "exec/cuda/gpu.hpp"
#include "linalg/matrix/matrix.hpp"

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
    const auto csr = as_matrix(*krait::detail::operator_of(A))->local();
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

  void start_bcgs() {
    ok(cublasDcopy(blas_, n_, b_, 1, vector(r), 1));
    ok(cublasDcopy(blas_, n_, b_, 1, vector(p), 1));
    rz_ = dot(b_, b_);
  }

  // From the right, with b for the shadow residual.
  double bcgs_step() {
    jacobi(vector(p), vector(z));
    multiply(vector(z), vector(v));
    const double alpha = rz_ / dot(b_, vector(v));
    axpy(alpha, vector(z), vector(x));
    axpy(-alpha, vector(v), vector(r));
    jacobi(vector(r), vector(z));
    multiply(vector(z), vector(w));
    const double omega = dot(vector(w), vector(r)) / dot(vector(w), vector(w));
    axpy(omega, vector(z), vector(x));
    axpy(-omega, vector(w), vector(r));
    const double residual = norm(vector(r));
    const double old_rho = std::exchange(rz_, dot(b_, vector(r)));
    axpy(-omega, vector(v), vector(p));
    combine(1, vector(r), rz_ / old_rho * alpha / omega, vector(p));
    return residual;
  }

  void start_minres() {
    storage_.zero();
    lanczos_ = {vector(1), vector(2), vector(3), vector(4), vector(5), vector(6), vector(7)};
    ok(cublasDcopy(blas_, n_, b_, 1, lanczos_.r, 1));
    jacobi(lanczos_.r, lanczos_.z);
    lanczos_.phi_bar = lanczos_.beta = std::sqrt(dot(lanczos_.r, lanczos_.z));
  }

  // The vectors change places and keep their sizes, so that none is copied or scaled.
  double minres_step() {
    Lanczos& l = lanczos_;
    multiply(l.z, l.y);
    combine(-l.beta / l.beta_before, l.r_before, 1 / l.beta, l.y);
    const double alpha = dot(l.z, l.y) / l.beta;
    axpy(-alpha / l.beta, l.r, l.y);
    jacobi(l.y, l.next_z);
    const double next_beta = std::sqrt(dot(l.y, l.next_z));

    const double delta = l.cosine * l.delta_bar + l.sine * alpha, gamma_bar = l.sine * l.delta_bar - l.cosine * alpha;
    const double gamma = std::hypot(gamma_bar, next_beta);
    combine(-delta / gamma, l.w, -l.epsilon / gamma, l.w_before);
    axpy(1 / (l.beta * gamma), l.z, l.w_before);
    l.epsilon = l.sine * next_beta, l.delta_bar = -l.cosine * next_beta;
    l.cosine = gamma_bar / gamma, l.sine = next_beta / gamma;
    axpy(l.cosine * l.phi_bar, l.w_before, vector(x));

    l.beta_before = std::exchange(l.beta, next_beta);
    std::swap(l.w, l.w_before), std::swap(l.z, l.next_z);
    std::swap(l.r, l.r_before), std::swap(l.r, l.y);
    return l.phi_bar *= l.sine;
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
  enum Name { x, r, z, p, w, v };

  struct Lanczos {
    double *r, *r_before, *y, *z, *next_z, *w, *w_before;
    double beta = 0, beta_before = 1, cosine = -1, sine = 0, delta_bar = 0, epsilon = 0, phi_bar = 0;
  };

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

  double norm(const double* y) {
    double result = 0;
    ok(cublasDnrm2(blas_, n_, y, 1, &result));
    return result;
  }

  double normalise(double* y) {
    const double size = norm(y);
    scale(1 / size, y);
    return size;
  }

  void axpy(double alpha, const double* from, double* to) { ok(cublasDaxpy(blas_, n_, &alpha, from, 1, to, 1)); }
  void scale(double alpha, double* y) { ok(cublasDscal(blas_, n_, &alpha, y, 1)); }

  // to = alpha from + beta to
  void combine(double alpha, const double* from, double beta, double* to) {
    scale(beta, to);
    axpy(alpha, from, to);
  }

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
  Lanczos lanczos_{};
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
    step == Step::cg ? vendor.start_cg() : step == Step::bcgs ? vendor.start_bcgs() : vendor.start_minres();
    const auto next = step == Step::cg     ? &Vendor::cg_step
                      : step == Step::bcgs ? &Vendor::bcgs_step
                                           : &Vendor::minres_step;
    sample = seconds_of(
        context, [&] { check = (vendor.*next)(); }, checked_steps(step));
  }
  return Baseline{median(samples), check};
}

}  // namespace bench
