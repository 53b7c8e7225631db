#include "solvers/krylov/spectrum.hpp"

#include "exec/event_log.hpp"
#include "executor.hpp"
#include "linalg/arrays/vector_ops.hpp"
#include "linalg/dense/dense.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// In back-end memory, so that the host waits only once. After a breakdown, the steps that remain change nothing.
template <class R>
struct LanczosScalars {
  CgStep* log;
  int logged = 0;
  bool has_ended = false;
  R rz = 0, first_rz = 0, alpha = 0, beta = 0;

  KRAIT_INLINE void set_beta(R new_rz) {
    if (logged == 0) first_rz = new_rz;
    has_ended |= !(new_rz / first_rz > 100 * epsilon<R>);
    beta = has_ended || logged == 0 ? 0 : new_rz / rz;
    rz = new_rz;
  }

  KRAIT_INLINE void set_alpha(R curvature) {
    has_ended |= !is_finite(curvature / rz) || curvature / rz == 0;
    alpha = has_ended ? 0 : rz / curvature;
    if (!has_ended) log[logged++] = {alpha, beta};
  }
};

template <class T>
class Estimator {
 public:
  using R = Real<T>;

  Estimator(const LinearOperator<T>& A, const Preconditioner<T>& M, std::array<T*, 3> scratch)
      : A_(A),
        M_(M),
        device_(A.device()),
        ops_(vector_ops<T>(device_)),
        r_{scratch[0], A.local_rows()},
        p_{scratch[1], A.local_rows()},
        w_{scratch[2], A.local_rows()} {}

  // Builds the Lanczos tridiagonal matrix from CG's coefficients. Returns none if CG breaks down in its first step.
  std::optional<Interval> lanczos(int steps) const {
    // Weight the start vector equally in M's inner product, or bad scaling would hide the largest eigenvalue.
    ops_.fill(device_, r_, T{1});
    if (const auto M = M_.diagonal_scaling(); M && M->factors) ops_.inverse_root(device_, r_, M->factors);
    ops_.scramble_signs(device_, r_, A_.rows().first());
    for (const T* q : A_.null_space().basis) ops_.waxpy(device_, r_, -conj(dot(r_, q)), q, r_.data);
    ops_.fill(device_, p_, T{});
    const std::vector<CgStep> taken = cg_steps(steps);
    if (taken.empty()) return std::nullopt;
    const Spectrum spectrum = spectrum_of(taken);
    const double least = spectrum.eigenvalues.front().real(), greatest = spectrum.eigenvalues.back().real();
    return greatest >= -least ? Interval{std::max(least, 0.0), greatest} : Interval{std::min(greatest, 0.0), least};
  }

  std::vector<CgStep> cg_steps(int steps) const {
    Executor& exec = executor(device_);
    const Buffer<CgStep> log = make_buffer<CgStep>(exec, steps);
    const Buffer<LanczosScalars<R>> scalars = make_buffer<LanczosScalars<R>>(exec, 1);
    LanczosScalars<R>* s = scalars.data();
    const LanczosScalars<R> first{log.data()};
    exec.copy(s, &first, sizeof first);
    T *r = r_.data, *p = p_.data, *w = w_.data;
    const Local n = r_.size;
    for (int step = 0; step < steps; ++step) {
      precondition(M_, r, w);
      exec.sum<R>(
          n, KRAIT_LAMBDA(Local i) { return real(conj(r[i]) * w[i]); }, KRAIT_LAMBDA(R rz) { s->set_beta(rz); });
      exec.for_each(
          n, KRAIT_LAMBDA(Local i) { p[i] = w[i] + s->beta * p[i]; });
      A_.apply(p, w);
      exec.sum<R>(
          n, KRAIT_LAMBDA(Local i) { return real(conj(p[i]) * w[i]); }, KRAIT_LAMBDA(R pw) { s->set_alpha(pw); });
      exec.for_each(
          n, KRAIT_LAMBDA(Local i) { r[i] -= s->alpha * w[i]; });
    }
    return log.download(0, exec.read(&s->logged));
  }

  Interval power(int steps) const {
    ops_.fill(device_, r_, T{1});
    ops_.scramble_signs(device_, r_, A_.rows().first());
    R growth = two_norm(device_, {r_});
    Array<T> v = r_, next = p_;
    for (int step = 0; step < steps && growth > 0 && is_finite(growth); ++step) {
      ops_.scale(device_, v, 1 / growth);
      A_.apply(v.data, w_.data);
      precondition(M_, w_.data, next.data);
      growth = two_norm(device_, {next});
      std::swap(v, next);
    }
    if (!(growth > 0 && is_finite(growth))) return {0, 1};
    return {0, real(dot(v, next.data)) < 0 ? -growth : growth};
  }

 private:
  T dot(Array<T> x, const T* y) const { return global_sum(device_, ops_.dot(device_, x, y)); }

  const LinearOperator<T>& A_;
  const Preconditioner<T>& M_;
  Device& device_;
  const VectorOps<T>& ops_;
  Array<T> r_, p_, w_;
};

}  // namespace

template <class T>
Interval estimate_spectrum(const LinearOperator<T>& A, const Preconditioner<T>& M, bool is_hermitian, int steps,
                           std::array<T*, 3> scratch) {
  const Event event(A.device(), "KSPEstimateSpectrum");
  const Estimator<T> estimator(A, M, scratch);
  const std::optional<Interval> found = is_hermitian ? estimator.lanczos(steps) : std::nullopt;
  return found ? *found : estimator.power(2 * steps);
}

KRAIT_INSTANTIATE_FUNCTION(estimate_spectrum)

}  // namespace krait::detail::KRAIT_BACKEND
