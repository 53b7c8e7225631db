// LSQR (Paige and Saunders, 1982) minimises |b - A x| for an A of any shape. M approximates the inverse of A^H A.
//
// From beta u = b, the textbook repeats a step of Golub-Kahan bidiagonalisation, and a Givens rotation:
//
//   alpha v = A^H u - beta v;  z = M v             alpha makes v.z = 1
//   w = z - (theta / rho) w
//   beta u = A z - alpha u                         beta makes |u| = 1
//   rotate beta away, for rho, theta and phi       LsqrScalars::set_alpha
//   x += (phi / rho) w
//
// Here u, v and z are stored unnormalised, and x is updated one step late, in the kernel that reads w anyway.
#include "exec/event_log.hpp"
#include "executor.hpp"
#include "solvers/interface/krylov_method.hpp"
#include "solvers/krylov/operator_scale.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// The QR factorisation of the bidiagonal matrix, in back-end memory.
template <class R>
struct LsqrScalars {
  ConvergenceTest<R>* convergence;
  R operator_scale;  // A is scaled by this, against overflow and underflow.
  R alpha = 0, beta = 0;
  R rho_bar = 0, phi_bar = 0;
  R matrix_norm = 0;  // The Frobenius norm of the bidiagonal matrix, which estimates A's.
  bool is_first = true;

  // The kernels' coefficients: of_v multiplies v, and so on.
  R of_Az = 0, of_u = 1, of_Ahu = 0, of_v = 0, of_z = 0, of_w = 0;
  R step = 0;  // x += step w is still pending.

  KRAIT_INLINE void set_beta(R square) {
    beta = std::sqrt(square);
    of_Ahu = beta == 0 ? 0 : 1 / beta;
    of_v = is_first ? 0 : beta / alpha;
    if (!is_first) matrix_norm = std::hypot(matrix_norm, std::hypot(alpha, beta));
  }

  KRAIT_INLINE void set_alpha(R vz) {
    alpha = std::sqrt(abs(vz));
    const R rho = is_first ? 1 : std::hypot(rho_bar, beta);
    const R cosine = is_first ? -1 : rho_bar / rho, sine = beta / rho;
    step = is_first ? 0 : cosine * phi_bar / rho * operator_scale;
    of_w = is_first ? 0 : sine * alpha / rho;
    phi_bar = is_first ? beta : sine * phi_bar;
    rho_bar = -cosine * alpha;
    of_Az = of_z = alpha == 0 ? 0 : 1 / alpha;
    of_u = -alpha * of_Ahu;
    if (!is_first) ++convergence->iterations;
    is_first = false;
    convergence->test(is_finite(vz) ? phi_bar : vz);
    if (vz < 0) return convergence->end(Reason::diverged_indefinite_pc);
    convergence->test_normal_equations(abs(rho_bar), matrix_norm, 1 / operator_scale);
    if (alpha == 0) convergence->end(matrix_norm > 0 ? Reason::converged_happy_breakdown : Reason::diverged_breakdown);
  }
};

template <class T>
class Lsqr final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  explicit Lsqr(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        m_(system.A.local_rows()),
        n_(system.adjoint->local_rows()),
        x_(exec_, n_, purpose),
        v_(exec_, n_, purpose),
        z_(exec_, n_, purpose),
        w_(exec_, n_, purpose),
        scalars_(exec_, 1, purpose) {}

  void solve() override {
    const LsqrScalars<R> start{system_.iteration.convergence(),
                               operator_scale<T>(system_, *system_.adjoint, {system_.rhs, m_}, system_.work)};
    exec_.copy(scalars_.data(), &start, sizeof start);
    for (Buffer<T>* vector : {&x_, &v_, &z_, &w_}) vector->zero();
    step();
    system_.iteration.repeat([this] { step(); });
  }

  void step() const {
    LsqrScalars<R>* s = scalars_.data();
    T *x = x_.data(), *u = system_.rhs, *v = v_.data(), *z = z_.data(), *w = w_.data(), *y = system_.work;
    note_bytes(exec_, passes<T>(3, m_) + passes<T>(10, n_));

    // x += step w;  w = z / alpha - (theta / rho) w
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          x[i] += s->step * w[i];
          w[i] = s->of_z * z[i] - s->of_w * w[i];
        });

    // u = A z / alpha - alpha u / beta;  beta = |u|
    system_.A.apply(z, y);
    exec_.sum<R>(
        m_, KRAIT_LAMBDA(Local i) { return abs2(u[i] = s->of_Az * (s->operator_scale * y[i]) + s->of_u * u[i]); },
        KRAIT_LAMBDA(R square) { s->set_beta(square); });

    // v = A^H u / beta - beta v / alpha;  z = M v;  alpha^2 = v.z
    system_.adjoint->apply(u, y);
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { v[i] = s->of_Ahu * (s->operator_scale * y[i]) - s->of_v * v[i]; });
    precondition(system_.M, v, z);
    exec_.sum<R>(
        n_, KRAIT_LAMBDA(Local i) { return real(conj(v[i]) * z[i]); }, KRAIT_LAMBDA(R vz) { s->set_alpha(vz); });
  }

  void form_solution() override {
    const LsqrScalars<R>* s = scalars_.data();
    T *x = x_.data(), *w = w_.data(), *out = system_.work;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { out[i] = x[i] + s->step * w[i]; });
  }

 private:
  static constexpr const char* purpose = "LSQR's vectors";

  KrylovSystem<T> system_;
  Executor& exec_;
  Local m_, n_;
  Buffer<T> x_, v_, z_, w_;
  Buffer<LsqrScalars<R>> scalars_;
};

constexpr Variant lsqr_variants[] = {{Side::left, NormType::unpreconditioned}, {Side::left, NormType::none}};

}  // namespace

template <class T>
KrylovType<T> lsqr() {
  return {.name = "lsqr", .variants = lsqr_variants, .make = make_without_options<Lsqr, T>, .needs = Needs::adjoint};
}

KRAIT_INSTANTIATE_FUNCTION(lsqr)

}  // namespace krait::detail::KRAIT_BACKEND
