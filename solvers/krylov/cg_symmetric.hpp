// Conjugate orthogonal conjugate gradients (van der Vorst and Melissen, 1990), for complex symmetric A and M. It is CG
// with products u.v = sum u[i] v[i] that conjugate neither side. Those can vanish, and the residual need not fall
// steadily. A diagonal M is fused into the other kernels.
#pragma once

#include "linalg/spmv/spmv.hpp"
#include "solvers/interface/krylov_method.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
struct SymmetricCgScalars {
  using R = Real<T>;

  ConvergenceTest<R>* convergence;
  bool monitors_natural_norm;
  T rz = 0, alpha = 0, beta = 0;
  R first_square = 0, square = 0;

  KRAIT_INLINE void set_alpha(T curvature) {
    alpha = rz / curvature;
    if (!is_finite(alpha)) alpha = 0, break_down();
  }

  KRAIT_INLINE void set_beta(T new_rz, R new_square) {
    const bool is_first = rz == T{};
    is_first ? void(first_square = new_square) : void(++convergence->iterations);
    square = new_square;
    convergence->test(std::sqrt(monitors_natural_norm && new_rz != T{} ? abs(new_rz) : square));
    beta = is_first ? T{} : new_rz / rz;
    rz = new_rz;
    if (rz == T{}) break_down();
  }

  KRAIT_INLINE void break_down() const {
    const bool is_solved = square <= abs2(8 * epsilon<R>) * first_square;
    convergence->end(is_solved ? Reason::converged_happy_breakdown : Reason::diverged_breakdown);
  }
};

template <class T>
class SymmetricCg final : public KrylovMethod<T> {
 public:
  using Scalars = SymmetricCgScalars<T>;

  explicit SymmetricCg(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        x_(exec_, n_, "CG's vectors"),
        p_(exec_, n_, "CG's vectors"),
        z_(exec_, n_, "CG's vectors"),
        scalars_(exec_, 1, "CG's scalars") {}

  void solve() override {
    const Scalars first{system_.iteration.convergence(), system_.variant.norm == NormType::natural};
    exec_.copy(scalars_.data(), &first, sizeof first);
    x_.zero();
    p_.zero();
    exec_.zero(system_.work, p_.bytes());
    update_residual();
    system_.iteration.repeat([this] {
      update_x_and_direction();
      multiply_direction();
      update_residual();
    });
  }

  // x += alpha p;  p = z + beta p
  void update_x_and_direction() const {
    const Scalars* s = scalars_.data();
    T *x = x_.data(), *p = p_.data(), *z = z_.data();
    note_bytes(exec_, passes<T>(5, n_));
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          const T old_p = p[i];
          x[i] += s->alpha * old_p;
          p[i] = z[i] + s->beta * old_p;
        });
  }

  // w = A p;  alpha = r.z / p.w
  void multiply_direction() const {
    Scalars* s = scalars_.data();
    T *p = p_.data(), *w = system_.work;
    sum_product<T>(
        system_.A, p, w, KRAIT_LAMBDA(Local i, T Ap) { return p[i] * (w[i] = Ap); },
        KRAIT_LAMBDA(T curvature) { s->set_alpha(curvature); });
  }

  // r -= alpha w;  z = M r;  beta = r.z / (r.z before)
  void update_residual() const {
    Scalars* s = scalars_.data();
    T *r = system_.rhs, *w = system_.work, *z = z_.data();
    const bool monitors_z = system_.variant.norm == NormType::preconditioned;
    const auto set_beta = KRAIT_LAMBDA(Sums<T, 2> sums) { s->set_beta(sums[0], real(sums[1])); };
    note_bytes(exec_, passes<T>(5, n_));
    if (const T* inverse = system_.M.diagonal_scaling().value_or(DiagonalScaling<T>{}).factors;
        inverse && !monitors_z) {
      return exec_.sum<Sums<T, 2>>(
          n_,
          KRAIT_LAMBDA(Local i) {
            const T new_r = r[i] - s->alpha * w[i], new_z = inverse[i] * new_r;
            r[i] = new_r, z[i] = new_z;
            return Sums<T, 2>{new_r * new_z, abs2(new_r)};
          },
          set_beta);
    }
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { r[i] -= s->alpha * w[i]; });
    precondition(system_.M, r, z);
    const T* monitored = monitors_z ? z : r;
    exec_.sum<Sums<T, 2>>(
        n_,
        KRAIT_LAMBDA(Local i) {
          return Sums<T, 2>{r[i] * z[i], abs2(monitored[i])};
        },
        set_beta);
  }

  void form_solution() override {
    const Scalars* s = scalars_.data();
    T *x = x_.data(), *p = p_.data(), *out = system_.work;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { out[i] = x[i] + s->alpha * p[i]; });
  }

 private:
  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  Buffer<T> x_, p_, z_;
  Buffer<Scalars> scalars_;
};

}  // namespace krait::detail::KRAIT_BACKEND
