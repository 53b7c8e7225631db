// BiCGStab (van der Vorst, 1992) on K = M A (left preconditioning) or K = A M (right preconditioning).
//
// From x = p = v = 0 and shadow = r = b (M b on the left), the textbook repeats:
//
//   p = r + beta (p - omega v)                                   update_direction
//   v = K p;  alpha = rho / shadow.v                             multiply(Half::first)
//   s = r - alpha v                                              take_half_step
//   t = K s;  omega = t.s / t.t                                  multiply(Half::second)
//   x += alpha p + omega s;  r = s - omega t                     update_residual
//   rho = shadow.r;  beta = (rho / rho before) (alpha / omega)   BcgsScalars::set_beta
//
// On the right, x is updated with the M p and M s already computed, so M need not be linear. A diagonal M is fused into
// the other kernels: an iteration is then five kernels, with two SpMVs and 21 passes over a vector.
#include "linalg/spmv/spmv.hpp"
#include "solvers/interface/krylov_method.hpp"
#include "solvers/krylov/operator_scale.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
struct BcgsScalars {
  using R = Real<T>;

  ConvergenceTest<R>* convergence;
  R operator_scale;  // K is scaled by this, against overflow and underflow.
  T rho = 0;         // shadow.r
  T alpha = 0;
  T omega = 0;
  T beta = 0;
  R first_square = 0;
  R square = 0;

  KRAIT_INLINE void set_alpha(T shadow_v) {
    if (!is_finite(shadow_v)) return convergence->end(Reason::diverged_nanorinf);
    alpha = rho / shadow_v;
    if (!is_finite(alpha)) break_down();
  }

  KRAIT_INLINE void set_omega(T ts, R tt) { omega = tt == 0 ? T{} : ts / tt; }

  KRAIT_INLINE void set_beta(T new_rho, R new_square) {
    const bool is_first = first_square == 0;
    if (is_first) first_square = new_square;
    if (!is_first) ++convergence->iterations;
    square = new_square;
    convergence->test(std::sqrt(square));
    beta = is_first ? T{} : new_rho / rho * (alpha / omega);
    rho = new_rho;
    if (rho == T{} || !is_finite(beta)) break_down();
  }

  // Once the residual is at rounding level, a zero inner product is no failure.
  KRAIT_INLINE void break_down() const {
    const bool is_solved = square <= abs2(8 * epsilon<R>) * first_square;
    convergence->end(is_solved ? Reason::converged_happy_breakdown : Reason::diverged_breakdown);
  }
};

template <class T>
class Bcgs final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  explicit Bcgs(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        is_left_(system.variant.side == Side::left),
        x_(exec_, n_, purpose),
        shadow_(exec_, n_, purpose),
        p_(exec_, n_, purpose),
        v_(exec_, n_, purpose),
        Mp_(exec_, is_left_ && system.M.diagonal_scaling() ? 0 : n_, purpose),
        Ms_(exec_, is_left_ ? 0 : n_, purpose),
        scalars_(exec_, 1, purpose) {}

  void solve() override {
    start();
    system_.iteration.repeat([this] {
      update_direction();
      multiply(Half::first, p_.data(), Mp_.data(), v_.data());
      take_half_step();
      multiply(Half::second, system_.rhs, Ms_.data(), system_.work);
      update_residual();
    });
  }

  // shadow = r = b, or M b with left preconditioning.
  void start() {
    BcgsScalars<T>* s = scalars_.data();
    T *r = system_.rhs, *shadow = shadow_.data();
    const BcgsScalars<T> first{system_.iteration.convergence(), operator_scale<T>(system_, system_.A, {r, n_}, shadow)};
    exec_.copy(s, &first, sizeof first);
    for (Buffer<T>* vector : {&x_, &p_, &v_}) vector->zero();
    if (is_left_) precondition(system_.M, r, shadow);
    const T* given = is_left_ ? shadow : r;
    exec_.sum<R>(
        n_, KRAIT_LAMBDA(Local i) { return abs2(r[i] = shadow[i] = given[i]); },
        KRAIT_LAMBDA(R square) { s->set_beta(square, square); });
  }

  void update_direction() const {
    const BcgsScalars<T>* s = scalars_.data();
    T *r = system_.rhs, *p = p_.data(), *v = v_.data();
    const Feed feed = feed_for(Mp_);
    note_bytes(exec_, passes<T>(feed.to ? 6 : 4, n_));
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { p[i] = feed(i, r[i] + s->beta * (p[i] - s->omega * v[i])); });
  }

  // v = K p and alpha = rho / shadow.v; or t = K s and omega = t.s / t.t
  enum class Half { first, second };
  void multiply(Half half, const T* in, T* M_in, T* out) const {
    BcgsScalars<T>* s = scalars_.data();
    const bool is_fused = system_.M.diagonal_scaling().has_value();
    const DiagonalScaling<T> left =
        is_left_ ? system_.M.diagonal_scaling().value_or(DiagonalScaling<T>{}) : DiagonalScaling<T>{};
    const T* other = half == Half::first ? shadow_.data() : in;
    const auto store = KRAIT_LAMBDA(Local i, T product) {
      const T value = s->operator_scale * left(i, product);
      const Sums<T, 2> terms{conj(other[i]) * value, abs2(value)};
      out[i] = value;
      return terms;
    };
    const auto finish = KRAIT_LAMBDA(Sums<T, 2> sums) {
      half == Half::first ? s->set_alpha(sums[0]) : s->set_omega(conj(sums[0]), real(sums[1]));
    };
    note_bytes(exec_, passes<T>(left.factors ? 2 : 1, n_));
    if (!is_left_ && !is_fused) precondition(system_.M, in, M_in);
    if (!is_left_ || is_fused) return sum_product<Sums<T, 2>>(system_.A, is_left_ ? in : M_in, out, store, finish);
    system_.A.apply(in, Mp_.data());
    sum_product<Sums<T, 2>>(system_.M, Mp_.data(), out, store, finish);
  }

  void take_half_step() const {
    const BcgsScalars<T>* s = scalars_.data();
    T *r = system_.rhs, *v = v_.data();
    const Feed feed = feed_for(Ms_);
    note_bytes(exec_, passes<T>(feed.to ? 5 : 3, n_));
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { r[i] = feed(i, r[i] - s->alpha * v[i]); });
  }

  void update_residual() const {
    BcgsScalars<T>* s = scalars_.data();
    T *x = x_.data(), *r = system_.rhs, *t = system_.work, *shadow = shadow_.data();
    const T *along_p = is_left_ ? p_.data() : Mp_.data(), *along_s = is_left_ ? r : Ms_.data();
    note_bytes(exec_, passes<T>(is_left_ ? 7 : 8, n_));
    exec_.sum<Sums<T, 2>>(
        n_,
        KRAIT_LAMBDA(Local i) {
          const T step = s->alpha * along_p[i] + s->omega * along_s[i], new_r = r[i] - s->omega * t[i];
          const Sums<T, 2> terms{conj(shadow[i]) * new_r, abs2(new_r)};
          x[i] += s->operator_scale * step;
          r[i] = new_r;
          return terms;
        },
        KRAIT_LAMBDA(Sums<T, 2> sums) { s->set_beta(sums[0], real(sums[1])); });
  }

  void form_solution() override { exec_.copy(system_.work, x_.data(), x_.bytes()); }

  // Fused right preconditioning by a diagonal M: passes a value through, and stores M times it in `to`.
  struct Feed {
    DiagonalScaling<T> M;
    T* to;

    KRAIT_KERNEL_INLINE T operator()(Local i, T value) const {
      if (to) to[i] = M(i, value);
      return value;
    }
  };

 private:
  static constexpr const char* purpose = "BiCGStab's vectors";

  Feed feed_for(const Buffer<T>& to) const {
    return {system_.M.diagonal_scaling().value_or(DiagonalScaling<T>{}),
            !is_left_ && system_.M.diagonal_scaling() ? to.data() : nullptr};
  }

  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  bool is_left_;
  Buffer<T> x_, shadow_, p_, v_, Mp_, Ms_;
  Buffer<BcgsScalars<T>> scalars_;
};

constexpr Variant bcgs_variants[] = {{Side::left, NormType::preconditioned},
                                     {Side::right, NormType::unpreconditioned, Rounding::tolerated},
                                     {Side::left, NormType::none},
                                     {Side::right, NormType::none, Rounding::tolerated}};

}  // namespace

template <class T>
KrylovType<T> bcgs() {
  return {.name = "bcgs",
          .variants = bcgs_variants,
          .make = make_without_options<Bcgs, T>,
          .flexible = Flexible::from_right};
}

KRAIT_INSTANTIATE_FUNCTION(bcgs)

}  // namespace krait::detail::KRAIT_BACKEND
