// Conjugate gradients (Hestenes and Stiefel, 1952), for Hermitian definite A and M.
//
// With a diagonal M, an iteration is three kernels: the product, and ten more passes over a vector. z = M r is then
// never stored, and x takes each step late, in the kernel that reads p anyway.
#include <limits>

#include "exec/scalar_list.hpp"
#include "linalg/product.hpp"
#include "solvers/methods.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class R>
constexpr R smallest_normal = std::numeric_limits<R>::min();

// The scalar half of CG, in back-end memory.
template <class R>
struct Scalars {
  Progress<R>* progress;
  bool monitors_natural_norm;
  R alpha = 0;
  R beta = 0;
  R rz = 0;
  R curvature = 0;  // p.Ap
  R first_square = 0;
  bool residual_has_vanished = false;

  // alpha = r.z / p.Ap
  KRAIT_INLINE void set_alpha(R new_curvature) {
    alpha = 0;
    if (!is_finite(new_curvature)) return progress->end(Reason::diverged_nanorinf);
    if (!keeps_sign(curvature, new_curvature)) return break_down(Reason::diverged_indefinite_mat);
    curvature = new_curvature;
    alpha = rz / curvature;
  }

  // beta = r.z / (r.z before). `square` is |z|^2 under the preconditioned norm, and |r|^2 under any other.
  KRAIT_INLINE void set_beta(R new_rz, R square) {
    const bool is_first = rz == 0;
    if (is_first) first_square = square;
    if (!is_first) ++progress->iterations;
    residual_has_vanished = square <= abs2(abs2(epsilon<R>)) * first_square;
    progress->test(std::sqrt(monitors_natural_norm && keeps_sign(0, new_rz) ? abs(new_rz) : square));
    if (!is_finite(new_rz)) return progress->end(Reason::diverged_nanorinf);
    if (!keeps_sign(rz, new_rz)) return break_down(Reason::diverged_indefinite_pc);
    beta = is_first ? 0 : new_rz / rz;
    rz = new_rz;
  }

  KRAIT_INLINE static bool keeps_sign(R before, R now) {
    return abs(now) >= smallest_normal<R> && (before == 0 || (before > 0) == (now > 0));
  }

  // Far past any tolerance, the products underflow. That says nothing about A or M.
  KRAIT_INLINE void break_down(Reason why) const {
    progress->end(residual_has_vanished ? Reason::converged_atol : why);
  }
};

template <class T>
class Cg final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  explicit Cg(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        x_(exec_, n_, "CG's vectors"),
        p_(exec_, n_, "CG's vectors"),
        z_(exec_, system.M.pointwise() ? 0 : n_, "CG's vectors"),
        scalars_(exec_, 1, "CG's scalars") {}

  void solve() override {
    const Scalars<R> start{system_.iteration.progress(), system_.variant.norm == NormType::natural};
    exec_.copy(scalars_.data(), &start, sizeof start);
    x_.zero();
    p_.zero();
    exec_.zero(system_.work, p_.bytes());
    update_residual();
    system_.iteration.repeat([this] {
      update_direction();
      multiply_direction();
      update_residual();
    });
  }

  // x += alpha p;  p = z + beta p
  void update_direction() const {
    const Scalars<R>* s = scalars_.data();
    T *x = x_.data(), *p = p_.data();
    const Pointwise<T> M = system_.M.pointwise().value_or(Pointwise<T>{});
    const T* r_or_z = system_.M.pointwise() ? system_.rhs : z_.data();
    const Event event(exec_, "CGDirection", passes<T>(M.factors ? 6 : 5, n_));
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          const T old_p = p[i], new_p = M(i, r_or_z[i]) + s->beta * old_p;
          x[i] += s->alpha * old_p;
          p[i] = new_p;
        });
  }

  // w = A p;  alpha = r.z / p.w
  void multiply_direction() const {
    Scalars<R>* s = scalars_.data();
    T *p = p_.data(), *w = system_.work;
    sum_product<R>(
        system_.A, p, w,
        KRAIT_LAMBDA(Local i, T Ap) {
          const R term = real(conj(p[i]) * Ap);
          w[i] = Ap;
          return term;
        },
        KRAIT_LAMBDA(R curvature) { s->set_alpha(curvature); });
  }

  // r -= alpha w;  z = M r;  beta = r.z / (r.z before)
  void update_residual() const {
    Scalars<R>* s = scalars_.data();
    T *r = system_.rhs, *w = system_.work, *z = z_.data();
    const bool monitors_z = system_.variant.norm == NormType::preconditioned;
    const auto finish = KRAIT_LAMBDA(Sums<R, 2> sums) { s->set_beta(sums[0], sums[1]); };
    const Event event(exec_, "CGResidual");
    if (const auto pointwise = system_.M.pointwise()) {
      const Pointwise<T> M = *pointwise;
      note_bytes(exec_, passes<T>(M.factors ? 4 : 3, n_));
      exec_.sum<Sums<R, 2>>(
          n_,
          KRAIT_LAMBDA(Local i) {
            const T new_r = r[i] - s->alpha * w[i], new_z = M(i, new_r);
            r[i] = new_r;
            return terms(new_r, new_z, monitors_z);
          },
          finish);
    } else {
      exec_.for_each(
          n_, KRAIT_LAMBDA(Local i) { r[i] -= s->alpha * w[i]; });
      system_.M.apply(r, z);
      note_bytes(exec_, passes<T>(5, n_));
      exec_.sum<Sums<R, 2>>(
          n_, KRAIT_LAMBDA(Local i) { return terms(r[i], z[i], monitors_z); }, finish);
    }
  }

  KRAIT_INLINE static Sums<R, 2> terms(T r, T z, bool monitors_z) {
    return {real(conj(r) * z), abs2(monitors_z ? z : r)};
  }

  void form_solution() override {
    const Scalars<R>* s = scalars_.data();
    T *x = x_.data(), *p = p_.data(), *out = system_.work;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { out[i] = x[i] + s->alpha * p[i]; });
  }

 private:
  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  Buffer<T> x_, p_, z_;
  Buffer<Scalars<R>> scalars_;
};

template <class T>
std::unique_ptr<KrylovMethod<T>> make(const KrylovSystem<T>& system, const OptionReader& /*options*/) {
  return std::make_unique<Cg<T>>(system);
}

constexpr Variant variants[] = {{Side::left, NormType::preconditioned, Rounding::tolerated},
                                {Side::left, NormType::unpreconditioned, Rounding::tolerated},
                                {Side::left, NormType::natural, Rounding::tolerated},
                                {Side::left, NormType::none, Rounding::tolerated}};

}  // namespace

template <class T>
KrylovType<T> cg() {
  return {"cg", variants, {}, make<T>};
}

#define KRAIT_INSTANTIATE(T) template KrylovType<T> cg();
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
