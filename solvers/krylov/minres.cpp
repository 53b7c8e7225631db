// MINRES (Paige and Saunders, 1975), for a Hermitian A that may be indefinite, and a positive definite M.
//
// From beta r = b, the textbook repeats a Lanczos step, and a Givens rotation of the tridiagonal matrix:
//
//   y = A z - beta (r before), with z = M r;  alpha = z.y      multiply
//   beta (next r) = y - alpha r                                advance; the new beta makes r.z = 1
//   rotate, for delta, epsilon, gamma and phi                  MinresScalars::set_alpha and MinresScalars::rotate
//   (next w) = (z - delta w - epsilon (w before)) / gamma      advance
//   x += phi (next w)
//
// Here r, z and w are stored before their division by beta or gamma, and x is updated one step late. With a diagonal M,
// an iteration is then two kernels: the SpMV, and 14 more passes over a vector.
#include "linalg/spmv/spmv.hpp"
#include "solvers/interface/krylov_method.hpp"
#include "solvers/krylov/operator_scale.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// The QR factorisation of the Lanczos tridiagonal matrix, in back-end memory.
template <class R>
struct MinresScalars {
  ConvergenceTest<R>* convergence;
  R operator_scale;  // A is scaled by this, against overflow and underflow.
  bool monitors_natural_norm;
  R alpha = 0;
  R beta = 0;
  R cosine = -1, sine = 0;
  R delta_bar = 0, epsilon_next = 0;  // The next column's entries after the rotations so far.
  R gamma = 1, gamma_before = 1;
  R phi_bar = 0, first_phi_bar = 0;
  R largest = 0;  // The largest entry of the tridiagonal matrix.

  // The kernels' coefficients: of_z multiplies z, and so on.
  R of_z = 0, of_r = 0, of_r_before = 0, of_w = 0, of_w_before = 0;
  R step = 0;  // x += step w is still pending.
  R of_e = 1, of_next_r = 0;

  KRAIT_INLINE void set_alpha(R z_y) {
    alpha = z_y * of_z;
    of_r = alpha / beta;
    of_w = (cosine * delta_bar + sine * alpha) / gamma;
    of_w_before = epsilon_next / gamma_before;
  }

  // `sums` holds r.z and r.r for the next Lanczos vector r, then e.e and e.r for the previous residual e = b - A x.
  KRAIT_INLINE void set_beta(const Sums<R, 4>& sums) {
    const R rz = sums[0], rr = sums[1];
    const bool is_first = beta == 0;
    step = 0;
    if (is_first && !is_finite(rz)) return convergence->test(abs(rz));
    if (is_first && rz <= 0) convergence->test(std::sqrt(rr));
    if (!is_finite(rz)) return convergence->end(Reason::diverged_nanorinf);
    if (rz < 0 || (rz == 0 && rr > 0)) return break_down(Reason::diverged_indefinite_pc);
    const R next_beta = std::sqrt(rz);
    if (is_first) first_phi_bar = phi_bar = next_beta;
    if (!is_first && !rotate(next_beta)) return break_down(Reason::diverged_breakdown);
    of_r_before = is_first ? 0 : next_beta / beta;
    of_z = 1 / next_beta;
    beta = next_beta;
    of_e = is_first ? 1 : sine * sine;
    const R square = is_first ? rr : of_e * (of_e * sums[2] - 2 * of_next_r * sums[3]) + of_next_r * (of_next_r * rr);
    if (!is_first) ++convergence->iterations;
    convergence->test(monitors_natural_norm ? phi_bar : std::sqrt(abs(square)));
    if (beta == 0) convergence->end(Reason::converged_happy_breakdown);
  }

  // Returns false if the residual lies in A's null space: a singular system has reached its least-squares solution.
  KRAIT_INLINE bool rotate(R next_beta) {
    const R gamma_bar = sine * delta_bar - cosine * alpha;
    epsilon_next = sine * next_beta;
    delta_bar = -cosine * next_beta;
    largest = larger(largest, larger(abs(alpha), next_beta));
    if (std::hypot(gamma_bar, delta_bar) <= 8 * epsilon<R> * largest) return false;
    gamma_before = gamma;
    gamma = std::hypot(gamma_bar, next_beta);
    cosine = gamma_bar / gamma;
    sine = next_beta / gamma;
    of_next_r = cosine * phi_bar / gamma;
    step = of_next_r * operator_scale;
    phi_bar *= sine;
    return true;
  }

  KRAIT_INLINE void break_down(Reason why) const {
    convergence->end(phi_bar < epsilon<R> * first_phi_bar ? Reason::converged_happy_breakdown : why);
  }
};

template <class T>
class Minres final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  explicit Minres(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        x_(exec_, n_, purpose),
        z_(exec_, n_, purpose),
        r_(exec_, n_, purpose),
        r_before_(exec_, n_, purpose),
        w_(exec_, n_, purpose),
        w_before_(exec_, n_, purpose),
        scalars_(exec_, 1, purpose) {}

  void solve() override {
    const MinresScalars<R> start{system_.iteration.convergence(),
                                 operator_scale<T>(system_, system_.A, {system_.rhs, n_}, system_.work),
                                 !monitors_residual()};
    exec_.copy(scalars_.data(), &start, sizeof start);
    for (Buffer<T>* vector : {&x_, &z_, &r_, &w_, &w_before_}) vector->zero();
    exec_.copy(system_.work, system_.rhs, x_.bytes());
    advance();
    system_.iteration.repeat([this] {
      multiply();
      advance();
    });
  }

  // y = A z / beta - (beta / beta before) (r before);  alpha = z.y / beta
  void multiply() const {
    MinresScalars<R>* s = scalars_.data();
    T *z = z_.data(), *r_before = r_before_.data(), *y = system_.work;
    note_bytes(exec_, passes<T>(1, n_));
    sum_product<R>(
        system_.A, z, y,
        KRAIT_LAMBDA(Local i, T Az) {
          const T value = s->of_z * (s->operator_scale * Az) - s->of_r_before * r_before[i];
          const R term = real(conj(z[i]) * value);
          y[i] = value;
          return term;
        },
        KRAIT_LAMBDA(R z_y) { s->set_alpha(z_y); });
  }

  // x += step w;  w = z / beta - delta w / gamma - epsilon (w / gamma before);  r = y - alpha r / beta;  z = M r
  //
  // The residual e has its own recurrence (Choi, 2006). It runs one step late, so its norm needs no extra reduction.
  void advance() const {
    using Terms = Sums<R, 4>;
    MinresScalars<R>* s = scalars_.data();
    T *x = x_.data(), *y = system_.work, *z = z_.data(), *r = r_.data(), *r_before = r_before_.data();
    T *w = w_.data(), *w_before = w_before_.data(), *e = monitors_residual() ? system_.rhs : nullptr;
    const DiagonalScaling<T> M = system_.M.diagonal_scaling().value_or(DiagonalScaling<T>{});
    const auto shift = KRAIT_LAMBDA(Local i) {
      const T old_w = w[i], new_w = s->of_z * z[i] - s->of_w * old_w - s->of_w_before * w_before[i];
      const T old_r = r[i], new_r = y[i] - s->of_r * old_r, new_z = M(i, new_r);
      const T new_e = e ? s->of_e * e[i] - s->of_next_r * old_r : T{};
      x[i] += s->step * old_w;
      w_before[i] = old_w, w[i] = new_w;
      r_before[i] = old_r, r[i] = new_r;
      z[i] = new_z;
      if (e) e[i] = new_e;
      return terms(new_r, new_z, new_e);
    };
    const auto finish = KRAIT_LAMBDA(Terms sums) { s->set_beta(sums); };
    const Event event(exec_, "MINRESAdvance", passes<T>((system_.M.diagonal_scaling() ? 13 : 14) + (e ? 2 : 0), n_));
    if (system_.M.diagonal_scaling()) return exec_.sum<Terms>(n_, shift, finish);
    exec_.for_each(n_, shift);
    precondition(system_.M, r, z);
    exec_.sum<Terms>(
        n_, KRAIT_LAMBDA(Local i) { return terms(r[i], z[i], e ? e[i] : T{}); }, finish);
  }

  KRAIT_INLINE static Sums<R, 4> terms(T r, T z, T e) {
    return {real(conj(r) * z), abs2(r), abs2(e), real(conj(e) * r)};
  }

  void form_solution() override {
    const MinresScalars<R>* s = scalars_.data();
    T *x = x_.data(), *w = w_.data(), *out = system_.work;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { out[i] = x[i] + s->step * w[i]; });
  }

 private:
  static constexpr const char* purpose = "MINRES's vectors";

  bool monitors_residual() const { return system_.variant.norm == NormType::unpreconditioned; }

  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  Buffer<T> x_, z_, r_, r_before_, w_, w_before_;
  Buffer<MinresScalars<R>> scalars_;
};

// As in PETSc, the preconditioned norm of MINRES is sqrt(r.Mr).
constexpr Variant minres_variants[] = {{Side::left, NormType::preconditioned, Rounding::refused, NormType::natural},
                                       {Side::left, NormType::unpreconditioned, Rounding::tolerated},
                                       {Side::left, NormType::none}};

}  // namespace

template <class T>
KrylovType<T> minres() {
  return {.name = "minres",
          .variants = minres_variants,
          .make = make_without_options<Minres, T>,
          .needs = Needs::hermitian};
}

KRAIT_INSTANTIATE_FUNCTION(minres)

}  // namespace krait::detail::KRAIT_BACKEND
