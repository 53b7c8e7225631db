#include "solvers/krylov/spectrum.hpp"

#include "exec/event_log.hpp"
#include "executor.hpp"
#include "linalg/arrays/vector_ops.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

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
  std::optional<Interval> lanczos(int steps, LanczosStorage<R>& storage) const {
    // Weight the start vector equally in M's inner product, or bad scaling would hide the largest eigenvalue.
    ops_.fill(device_, r_, T{1});
    if (const auto M = M_.diagonal_scaling(); M && M->factors) ops_.inverse_root(device_, r_, M->factors);
    ops_.scramble_signs(device_, r_, A_.rows().first());
    for (const T* q : A_.null_space().basis) ops_.waxpy(device_, r_, -conj(dot(r_, q)), q, r_.data);
    ops_.fill(device_, p_, T{});
    const std::vector<CgStep> taken = cg_steps(steps, storage);
    if (taken.empty()) return std::nullopt;
    const Spectrum spectrum = spectrum_of(taken);
    const double least = spectrum.eigenvalues.front().real(), greatest = spectrum.eigenvalues.back().real();
    return greatest >= -least ? Interval{std::max(least, 0.0), greatest} : Interval{std::min(greatest, 0.0), least};
  }

  std::vector<CgStep> cg_steps(int steps, LanczosStorage<R>& storage) const {
    Executor& exec = executor(device_);
    if (std::ssize(storage.log) < steps)
      storage = {make_buffer<CgStep>(exec, steps), make_buffer<LanczosScalars<R>>(exec, 1)};
    LanczosScalars<R>* s = storage.scalars.data();
    const LanczosScalars<R> first{storage.log.data()};
    exec.copy(s, &first, sizeof first);
    T *r = r_.data, *p = p_.data, *w = w_.data;
    const Local n = r_.size;
    // A user's function or an inner solve must not be given what a breakdown leaves.
    const bool watches = A_.traits().needs_host || M_.traits().needs_host;
    const auto has_ended = [&] { return watches && exec.read(&s->has_ended); };
    for (int step = 0; step < steps && !has_ended(); ++step) {
      precondition(M_, r, w);
      exec.sum<R>(
          n, KRAIT_LAMBDA(Local i) { return real(conj(r[i]) * w[i]); }, KRAIT_LAMBDA(R rz) { s->set_beta(rz); });
      if (has_ended()) break;
      exec.for_each(
          n, KRAIT_LAMBDA(Local i) { p[i] = w[i] + s->beta * p[i]; });
      A_.apply(p, w);
      exec.sum<R>(
          n, KRAIT_LAMBDA(Local i) { return real(conj(p[i]) * w[i]); }, KRAIT_LAMBDA(R pw) { s->set_alpha(pw); });
      exec.for_each(
          n, KRAIT_LAMBDA(Local i) { r[i] -= s->alpha * w[i]; });
    }
    return storage.log.download(0, exec.read(&s->logged));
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
                           std::array<T*, 3> scratch, LanczosStorage<Real<T>>& storage) {
  const Event event(A.device(), "KSPEstimateSpectrum");
  const Estimator<T> estimator(A, M, scratch);
  const std::optional<Interval> found = is_hermitian ? estimator.lanczos(steps, storage) : std::nullopt;
  return found ? *found : estimator.power(2 * steps);
}

KRAIT_INSTANTIATE_FUNCTION(estimate_spectrum)

}  // namespace krait::detail::KRAIT_BACKEND
