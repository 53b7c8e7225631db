// Conjugate gradients, tuned for a diagonal M; cg.cpp has the plain form. An iteration is the product and 8.5 more
// passes over a vector, because it stores z = M r in place of r, and adds two steps to x at a time.
#pragma once

#include "solvers/krylov/cg_steps.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class R>
struct DelayedCgScalars : CgScalars<R> {
  // x lacks owed p + carried (p - z). The second is a step along the p before, which is (p - z) / beta.
  R owed = 0, carried = 0;
  bool has_uneven_factors = false;  // If they are all alike, the first stands for the rest, which spares a pass.

  // A small beta would magnify the rounding in p - z.
  KRAIT_INLINE bool carries() const { return this->beta >= R(0.125); }

  KRAIT_INLINE void set_alpha(R curvature) {
    carried = carries() ? owed / this->beta : 0;
    owed = 0;
    CgScalars<R>::set_alpha(curvature);
  }

  KRAIT_INLINE void end_step(R rz, R square) {
    owed = carried == 0 ? this->alpha : 0;
    carried = 0;
    this->set_beta(rz, square);
  }
};

template <class T>
class DiagonalCg final : public CgBase<T, DelayedCgScalars<Real<T>>> {
 public:
  using R = Real<T>;
  using Scalars = DelayedCgScalars<R>;
  using CgBase<T, Scalars>::CgBase;

  void solve() override {
    this->start();
    precondition_in_place();
    update_z();
    this->system_.iteration.repeat([this] {
      update_direction();
      this->multiply_direction();
      update_z();
    });
  }

  void precondition_in_place() const {
    const DiagonalScaling<T> M = this->system_.M.diagonal_scaling().value();
    T* r = this->system_.rhs;
    Scalars* s = this->scalars_.data();
    if (!M.factors) return;
    this->exec_.for_each(
        this->n_, KRAIT_LAMBDA(Local i) {
          if (M.factors[i] != M.factors[0]) raise_flag(s->has_uneven_factors);
          r[i] = M(i, r[i]);
        });
  }

  // p = z + beta p. If x is owed a step along the old p, it takes that here, unless the step is carried to update_z.
  void update_direction() const {
    const Scalars* s = this->scalars_.data();
    T *x = this->x_.data(), *p = this->p_.data(), *z = this->system_.rhs;
    const Event event(this->exec_, "CGDirection", passes<T>(3, this->n_));
    this->exec_.for_each(
        this->n_, KRAIT_LAMBDA(Local i) {
          const T old_p = p[i], new_p = z[i] + s->beta * old_p;
          if (!s->carries() && s->owed != 0) x[i] += s->owed * old_p;
          p[i] = new_p;
        });
  }

  // z -= alpha M w;  beta = r.z / (r.z before). If a step is carried, x takes the last two.
  void update_z() const {
    Scalars* s = this->scalars_.data();
    T *x = this->x_.data(), *p = this->p_.data(), *w = this->system_.work, *z = this->system_.rhs;
    const DiagonalScaling<T> M = this->system_.M.diagonal_scaling().value();
    const bool monitors_z = this->system_.variant.norm == NormType::preconditioned;
    Executor& exec = this->exec_;
    const Event event(exec, "CGResidual", passes<T>(M.factors ? 5.5 : 4.5, this->n_));
    exec.sum<Sums<R, 2>>(
        this->n_,
        KRAIT_LAMBDA(Local i) {
          const R alpha = s->alpha, carried = s->carried;
          const T old_z = z[i], old_x = carried != 0 ? x[i] : T{}, direction = carried != 0 ? p[i] : T{};
          const Local factor = s->has_uneven_factors ? i : 0;
          const T new_z = old_z - alpha * M(factor, w[i]), r = M.undo(factor, new_z);
          if (carried != 0) x[i] = old_x + (carried * (direction - old_z) + alpha * direction);
          z[i] = new_z;
          return residual_terms(r, new_z, monitors_z);
        },
        KRAIT_LAMBDA(Sums<R, 2> sums) { on_copy(s, [=](Scalars& copy) { copy.end_step(sums[0], sums[1]); }); });
  }

  void form_solution() override {
    const Scalars* s = this->scalars_.data();
    T *x = this->x_.data(), *p = this->p_.data(), *z = this->system_.rhs, *out = this->system_.work;
    this->exec_.for_each(
        this->n_, KRAIT_LAMBDA(Local i) {
          out[i] = x[i] + s->owed * p[i] + (s->carried == 0 ? T{} : s->carried * (p[i] - z[i]));
        });
  }
};

}  // namespace krait::detail::KRAIT_BACKEND
