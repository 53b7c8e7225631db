// Conjugate gradients (Hestenes and Stiefel, 1952), for Hermitian definite A and M. From x = p = 0 and r = b, it
// repeats:
//
//   r -= alpha w;  z = M r;  beta = r.z / (r.z before)
//   x += alpha p;  p = z + beta p
//   w = A p;  alpha = r.z / p.w
//
// x takes its step in the kernel that reads p anyway, so at the convergence test it is one step behind r.
#include "solvers/krylov/cg_diagonal.hpp"
#include "solvers/krylov/cg_symmetric.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
class Cg final : public CgBase<T, CgScalars<Real<T>>> {
 public:
  using R = Real<T>;
  using CgBase<T, CgScalars<R>>::CgBase;

  // A step ends with the convergence test, so that no kernel is launched in vain after the last one.
  void solve() override {
    this->start();
    update_residual();
    if (!tests_first_) precondition_residual();
    this->system_.iteration.repeat([this] {
      if (tests_first_) precondition_residual();
      update_x_and_direction();
      this->multiply_direction();
      update_residual();
      if (!tests_first_) precondition_residual();
    });
  }

  // x += alpha p;  p = z + beta p
  void update_x_and_direction() const {
    const CgScalars<R>* s = this->scalars_.data();
    T *x = this->x_.data(), *p = this->p_.data(), *z = z_.data();
    const Event event(this->exec_, "CGDirection", passes<T>(5, this->n_));
    this->exec_.for_each(
        this->n_, KRAIT_LAMBDA(Local i) {
          const T old_p = p[i], new_p = z[i] + s->beta * old_p;
          x[i] += s->alpha * old_p;
          p[i] = new_p;
        });
  }

  // r -= alpha w
  void update_residual() const {
    Executor& exec = this->exec_;
    CgScalars<R>* s = this->scalars_.data();
    T *r = this->system_.rhs, *w = this->system_.work;
    const Event event(exec, "CGResidual", passes<T>(3, this->n_));
    const auto update = KRAIT_LAMBDA(Local i) { return abs2(r[i] = r[i] - s->alpha * w[i]); };
    if (!tests_first_) return exec.for_each(this->n_, update);
    exec.sum<R>(
        this->n_, update, KRAIT_LAMBDA(R square) { s->watch.take_norm(square, square); });
  }

  // z = M r;  beta = r.z / (r.z before)
  void precondition_residual() const {
    Executor& exec = this->exec_;
    CgScalars<R>* s = this->scalars_.data();
    T *r = this->system_.rhs, *z = z_.data();
    const bool monitors_z = this->system_.variant.norm == NormType::preconditioned, tests_first = tests_first_;
    precondition(this->system_.M, r, z);
    const Event event(exec, "CGBeta", passes<T>(2, this->n_));
    exec.sum<Sums<R, 2>>(
        this->n_, KRAIT_LAMBDA(Local i) { return residual_terms(r[i], z[i], monitors_z); },
        KRAIT_LAMBDA(Sums<R, 2> sums) { s->set_beta(sums[0], sums[1], tests_first); });
  }

  void form_solution() override {
    const CgScalars<R>* s = this->scalars_.data();
    T *x = this->x_.data(), *p = this->p_.data(), *out = this->system_.work;
    this->exec_.for_each(
        this->n_, KRAIT_LAMBDA(Local i) { out[i] = x[i] + s->alpha * p[i]; });
  }

 private:
  // Testing |r| first spares the last product with M. Between ranks, it would cost one more message.
  bool tests_first_ = this->system_.variant.norm == NormType::unpreconditioned && !this->exec_.transport();
  Buffer<T> z_{this->exec_, std::size_t(this->n_), "CG's vectors"};
};

constexpr OptionSpec cg_table[] = {{parameter::cg_type.name, OptionSpec::Type::choice, "hermitian",
                                    "For complex numbers: which kind of matrix it is.", parameter::cg_type.choices}};

template <class T>
std::unique_ptr<KrylovMethod<T>> new_cg(const KrylovSystem<T>& system, const OptionReader& options) {
  if constexpr (is_complex<T>) {
    if (options.choice(cg_table, parameter::cg_type) == CgType::symmetric)
      return std::make_unique<SymmetricCg<T>>(system);
  }
  if (system.M.diagonal_scaling()) return std::make_unique<DiagonalCg<T>>(system);
  return std::make_unique<Cg<T>>(system);
}

}  // namespace

template <class T>
KrylovType<T> cg() {
  return {.name = "cg",
          .variants = conjugate_variants,
          .options = cg_table,
          .make = new_cg<T>,
          .needs = Needs::definite,
          .estimates_spectrum = true};
}

KRAIT_INSTANTIATE_FUNCTION(cg)

}  // namespace krait::detail::KRAIT_BACKEND
