// Conjugate gradients (Hestenes and Stiefel, 1952), for Hermitian definite A and M.
//
// From x = 0, p = 0, r = b and z = M r, the textbook repeats:
//
//   p = z + beta p                  update_direction
//   w = A p                         multiply_direction
//   alpha = r.z / p.w               Scalars::set_alpha
//   x += alpha p                    put off: see below
//   r -= alpha w;  z = M r          update_r_and_z
//   beta = r.z / (r.z before)       Scalars::set_beta
//
// update_r_and_z is the plain path, for any M. update_z takes its place for a diagonal M, and is the tuned one: it
// stores only z, so that an iteration is three kernels, the product and 8.5 more passes over a vector.
//
// x takes its steps late, in kernels that read p anyway: in the next update_direction, or on the tuned path, mostly two
// at a time in update_z. form_solution adds those that are still owed.
#include "exec/scalar_list.hpp"
#include "linalg/spmv/spmv.hpp"
#include "solvers/interface/methods.hpp"
#include "solvers/krylov/conjugate.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// The scalar half of CG, in back-end memory.
template <class R>
struct Scalars {
  Definiteness<R> watch;
  CgStep* log;  // Of the first steps, if the spectrum is wanted.
  bool may_carry;
  bool has_uneven_factors = false;  // If they are all alike, the first stands for the rest, which spares a pass.
  int logged = 0;
  R alpha = 0;
  R beta = 0;

  // x lacks owed p + carried (p - z). The second is a step along the p before, which is (p - z) / beta.
  R owed = 0, carried = 0;

  // A small beta would magnify the rounding in p - z.
  KRAIT_INLINE bool carries() const { return may_carry && beta >= R(0.125); }

  // alpha = r.z / p.Ap
  KRAIT_INLINE void set_alpha(R curvature) {
    carried = carries() ? owed / beta : 0;
    owed = 0;
    alpha = watch.take_curvature(curvature) ? watch.rz / curvature : 0;
    if (log && alpha != 0 && logged < most_logged_steps) log[logged++] = {alpha, beta};
  }

  KRAIT_INLINE void note_step() {
    owed = carried == 0 ? alpha : 0;
    carried = 0;
  }

  // beta = r.z / (r.z before)
  KRAIT_INLINE void set_beta(R rz, R square) {
    note_step();
    const R before = watch.rz;
    if (watch.take_residual(rz, square)) beta = before == 0 ? 0 : rz / before;
  }

  // The same in two parts, of which the first can spare the last product with M.
  KRAIT_INLINE void test_early(R square) {
    note_step();
    watch.take_norm(square, square);
  }

  KRAIT_INLINE void set_beta_late(R rz) {
    const R before = watch.rz;
    if (watch.take_rz(rz)) beta = before == 0 ? 0 : rz / before;
  }
};

template <class T>
class Cg final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  void solve() override {
    const bool is_diagonal = system_.M.diagonal_scaling().has_value();
    const Scalars<R> start{
        {system_.iteration.convergence(), system_.variant.norm == NormType::natural}, log_.data(), is_diagonal};
    exec_.copy(scalars_.data(), &start, sizeof start);
    x_.zero();
    p_.zero();
    exec_.zero(system_.work, p_.bytes());
    if (is_diagonal) precondition_in_place();
    const auto update = [=, this] { is_diagonal ? update_z() : update_r_and_z(); };
    update();
    system_.iteration.repeat([&] {
      update_direction();
      multiply_direction();
      update();
    });
  }

  // p = z + beta p. If x is owed a step along the old p, it takes that here, unless the step is carried to update_z.
  void update_direction() const {
    const Scalars<R>* s = scalars_.data();
    T *x = x_.data(), *p = p_.data(), *z = this->z();
    const Event event(exec_, "CGDirection", passes<T>(system_.M.diagonal_scaling() ? 3 : 5, n_));
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          const T old_p = p[i], new_p = z[i] + s->beta * old_p;
          if (!s->carries() && s->owed != 0) x[i] += s->owed * old_p;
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
        KRAIT_LAMBDA(R curvature) { on_copy(s, [=](Scalars<R>& copy) { copy.set_alpha(curvature); }); });
  }

  // The plain path:  r -= alpha w;  z = M r;  beta = r.z / (r.z before)
  void update_r_and_z() const {
    Scalars<R>* s = scalars_.data();
    T *r = system_.rhs, *w = system_.work, *z = z_.data();
    const Event event(exec_, "CGResidual", passes<T>(5, n_));
    const auto update = KRAIT_LAMBDA(Local i) { return abs2(r[i] = r[i] - s->alpha * w[i]); };
    const bool monitors_z = system_.variant.norm == NormType::preconditioned;
    // Between ranks, that would be one more message.
    const bool tests_early = system_.variant.norm == NormType::unpreconditioned && !exec_.transport();
    if (tests_early) {
      exec_.sum<R>(
          n_, update, KRAIT_LAMBDA(R square) { s->test_early(square); });
    } else {
      exec_.for_each(n_, update);
    }
    system_.M.apply(r, z);
    exec_.sum<Sums<R, 2>>(
        n_, KRAIT_LAMBDA(Local i) { return residual_terms(r[i], z[i], monitors_z); },
        KRAIT_LAMBDA(Sums<R, 2> sums) { tests_early ? s->set_beta_late(sums[0]) : s->set_beta(sums[0], sums[1]); });
  }

  // The tuned path, for a diagonal M:  z -= alpha M w, and beta likewise. If a step is carried, x takes the last two.
  void update_z() const {
    Scalars<R>* s = scalars_.data();
    T *x = x_.data(), *p = p_.data(), *w = system_.work, *z = this->z();
    const DiagonalScaling<T> M = system_.M.diagonal_scaling().value();
    const bool monitors_z = system_.variant.norm == NormType::preconditioned;
    const Event event(exec_, "CGResidual", passes<T>(M.factors ? 5.5 : 4.5, n_));
    exec_.sum<Sums<R, 2>>(
        n_,
        KRAIT_LAMBDA(Local i) {
          const R alpha = s->alpha, carried = s->carried;
          const T old_z = z[i], old_x = carried != 0 ? x[i] : T{}, direction = carried != 0 ? p[i] : T{};
          const Local factor = s->has_uneven_factors ? i : 0;
          const T new_z = old_z - alpha * M(factor, w[i]), r = M.undo(factor, new_z);
          if (carried != 0) x[i] = old_x + (carried * (direction - old_z) + alpha * direction);
          z[i] = new_z;
          return residual_terms(r, new_z, monitors_z);
        },
        KRAIT_LAMBDA(Sums<R, 2> sums) { on_copy(s, [=](Scalars<R>& copy) { copy.set_beta(sums[0], sums[1]); }); });
  }

  void precondition_in_place() const {
    const DiagonalScaling<T> M = system_.M.diagonal_scaling().value();
    T* r = system_.rhs;
    Scalars<R>* s = scalars_.data();
    if (!M.factors) return;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          if (M.factors[i] != M.factors[0]) raise_flag(s->has_uneven_factors);
          r[i] = M(i, r[i]);
        });
  }

  void form_solution() override {
    const Scalars<R>* s = scalars_.data();
    T *x = x_.data(), *p = p_.data(), *z = this->z(), *out = system_.work;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          out[i] = x[i] + s->owed * p[i] + (s->carried == 0 ? T{} : s->carried * (p[i] - z[i]));
        });
  }

  Spectrum spectrum() const override { return spectrum_of(log_.download(0, exec_.read(&scalars_.data()->logged))); }

  explicit Cg(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        x_(exec_, n_, "CG's vectors"),
        p_(exec_, n_, "CG's vectors"),
        z_(exec_, system.M.diagonal_scaling() ? 0 : n_, "CG's vectors"),
        log_(exec_, system.estimates_spectrum ? most_logged_steps : 0, "CG's scalars"),
        scalars_(exec_, 1, "CG's scalars") {}

 private:
  T* z() const { return system_.M.diagonal_scaling() ? system_.rhs : z_.data(); }

  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  Buffer<T> x_, p_, z_;
  Buffer<CgStep> log_;
  Buffer<Scalars<R>> scalars_;
};

}  // namespace

template <class T>
KrylovType<T> cg() {
  return {.name = "cg",
          .variants = conjugate_variants,
          .make = make_without_options<Cg, T>,
          .needs = Needs::definite,
          .estimates_spectrum = true};
}

#define KRAIT_INSTANTIATE(T) template KrylovType<T> cg();
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
