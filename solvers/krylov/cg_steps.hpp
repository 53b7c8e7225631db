// The parts of conjugate gradients that its plain and its tuned form share.
#pragma once

#include "linalg/spmv/spmv.hpp"
#include "solvers/krylov/conjugate.hpp"

namespace krait::detail::KRAIT_BACKEND {

// In back-end memory, where the kernels that form the dot products update them.
template <class R>
struct CgScalars {
  Definiteness<R> watch;
  CgStep* log;  // Of the first steps, if the spectrum is wanted.
  int logged = 0;
  R alpha = 0, beta = 0;

  // alpha = r.z / p.Ap
  KRAIT_INLINE void set_alpha(R curvature) {
    alpha = watch.take_curvature(curvature) ? watch.rz / curvature : 0;
    if (log && alpha != 0 && logged < most_logged_steps) log[logged++] = {alpha, beta};
  }

  // beta = r.z / (r.z before). Unless that is done already, it also counts the iteration and tests its norm.
  KRAIT_INLINE void set_beta(R rz, R square, bool is_tested = false) {
    const R before = watch.rz;
    if (is_tested ? watch.take_rz(rz) : watch.take_residual(rz, square)) beta = before == 0 ? 0 : rz / before;
  }
};

template <class T, class Scalars>
class CgBase : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  explicit CgBase(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        x_(exec_, n_, "CG's vectors"),
        p_(exec_, n_, "CG's vectors"),
        log_(exec_, system.estimates_spectrum ? most_logged_steps : 0, "CG's scalars"),
        scalars_(exec_, 1, "CG's scalars") {}

  // x = p = w = 0
  void start() {
    const Scalars first{
        CgScalars<R>{{system_.iteration.convergence(), system_.variant.norm == NormType::natural}, log_.data()}};
    exec_.copy(scalars_.data(), &first, sizeof first);
    x_.zero();
    p_.zero();
    exec_.zero(system_.work, p_.bytes());
  }

  // w = A p;  alpha = r.z / p.w
  void multiply_direction() const {
    Scalars* s = scalars_.data();
    T *p = p_.data(), *w = system_.work;
    sum_product<R>(
        system_.A, p, w,
        KRAIT_LAMBDA(Local i, T Ap) {
          const R term = real(conj(p[i]) * Ap);
          w[i] = Ap;
          return term;
        },
        KRAIT_LAMBDA(R curvature) { on_copy(s, [=](Scalars& copy) { copy.set_alpha(curvature); }); });
  }

  Spectrum spectrum() const override { return spectrum_of(log_.download(0, exec_.read(scalars_.data()).logged)); }

 protected:
  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  Buffer<T> x_, p_;
  Buffer<CgStep> log_;
  Buffer<Scalars> scalars_;
};

}  // namespace krait::detail::KRAIT_BACKEND
