// Pipelined conjugate gradients (Ghysels and Vanroose, 2014) overlap their one reduction per iteration with the
// preconditioner and the SpMV. The price is four more recurrences than CG has, and a lower attainable accuracy.
//
// From r = b, u = M r and w = A u, it repeats:
//
//   r.u and u.w are reduced, while m = M w and n = A m are computed
//   beta = r.u / (r.u before);  p.Ap = u.w - beta^2 (p.Ap before);  alpha = r.u / p.Ap
//   p = u + beta p;  s = w + beta s;  q = m + beta q;  z = n + beta z
//   x += alpha p;    r -= alpha s;    u -= alpha q;    w -= alpha z
#include "exec/event_log.hpp"
#include "executor.hpp"
#include "solvers/interface/krylov_method.hpp"
#include "solvers/krylov/conjugate.hpp"
#include "solvers/krylov/operator_scale.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class R>
struct PipecgScalars {
  Definiteness<R> watch;
  R operator_scale;  // A is scaled by this, against overflow and underflow.
  R alpha = 0;
  R beta = 0;

  // `sums` holds r.u, the square of the monitored norm, and u.w.
  KRAIT_INLINE void advance(const Sums<R, 3>& sums) {
    const R before = watch.rz;
    if (!watch.take_residual(sums[0], sums[1])) return;
    beta = before == 0 ? 0 : watch.rz / before;
    if (watch.take_curvature(sums[2] - beta * beta * watch.curvature)) alpha = watch.rz / watch.curvature;
  }
};

template <class T>
class PipelinedCg final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  explicit PipelinedCg(const KrylovSystem<T>& system)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        storage_(exec_, padded_stride(n_) * count, "pipelined CG's vectors"),
        scalars_(exec_, 1, "pipelined CG's scalars"),
        message_(make_message<Sums<R, 3>>(exec_, 1)) {}

  void solve() override {
    const R gain = operator_scale<T>(system_, system_.A, {system_.rhs, n_}, system_.work);
    // The recurrences never shed the first residual's rounding error, hence a higher noise level than CG's.
    const PipecgScalars<R> start{
        {system_.iteration.convergence(), system_.variant.norm == NormType::natural, 100 * epsilon<R>}, gain};
    exec_.copy(scalars_.data(), &start, sizeof start);
    storage_.zero();
    exec_.zero(system_.work, n_ * sizeof(T));
    precondition(system_.M, system_.rhs, at(u_));
    system_.A.apply(at(u_), at(w_));
    if (gain != 1) vector_ops<T>(exec_).scale(exec_, {at(w_), n_}, gain);
    step();
    system_.iteration.repeat([this] { step(); });
  }

  // The recurrences maintain u = M r, w = A u, s = A p, q = M s and z = A q.
  void step() const {
    PipecgScalars<R>* c = scalars_.data();
    T *x = at(x_), *r = system_.rhs, *u = at(u_), *w = at(w_), *m = at(m_), *n = system_.work;
    T *p = at(p_), *s = at(s_), *q = at(q_), *z = at(z_);
    const bool monitors_u = system_.variant.norm == NormType::preconditioned;
    note_bytes(exec_, passes<T>(18, n_));
    exec_.sum_while<Sums<R, 3>>(
        n_,
        KRAIT_LAMBDA(Local i) {
          const T new_p = u[i] + c->beta * p[i], new_s = w[i] + c->beta * s[i];
          const T new_q = m[i] + c->beta * q[i], new_z = c->operator_scale * n[i] + c->beta * z[i];
          const T new_x = x[i] + c->alpha * c->operator_scale * new_p, new_r = r[i] - c->alpha * new_s;
          const T new_u = u[i] - c->alpha * new_q, new_w = w[i] - c->alpha * new_z;
          p[i] = new_p, s[i] = new_s, q[i] = new_q, z[i] = new_z;
          x[i] = new_x, r[i] = new_r, u[i] = new_u, w[i] = new_w;
          const Sums<R, 2> terms = residual_terms(new_r, new_u, monitors_u);
          return Sums<R, 3>{terms[0], terms[1], real(conj(new_u) * new_w)};
        },
        KRAIT_LAMBDA(Sums<R, 3> sums) { c->advance(sums); }, message_.data(),
        [&] {
          precondition(system_.M, w, m);
          system_.A.apply(m, n);
        });
  }

  void form_solution() override { exec_.copy(system_.work, at(x_), n_ * sizeof(T)); }

 private:
  enum Vector { x_, u_, w_, m_, p_, s_, q_, z_, count };

  T* at(Vector vector) const { return storage_.data() + padded_stride(n_) * vector; }

  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  Buffer<T> storage_;
  Buffer<PipecgScalars<R>> scalars_;
  Buffer<Sums<R, 3>> message_;
};

// No variant tolerates a preconditioner that rounds: the recurrence for u = M r needs an exactly linear M.
constexpr Variant pipecg_variants[] = {{Side::left, NormType::preconditioned},
                                       {Side::left, NormType::unpreconditioned},
                                       {Side::left, NormType::natural},
                                       {Side::left, NormType::none}};

}  // namespace

template <class T>
KrylovType<T> pipecg() {
  return {.name = "pipecg",
          .variants = pipecg_variants,
          .make = make_without_options<PipelinedCg, T>,
          .needs = Needs::definite,
          .can_pause = false};
}

KRAIT_INSTANTIATE_FUNCTION(pipecg)

}  // namespace krait::detail::KRAIT_BACKEND
