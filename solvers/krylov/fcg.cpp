// Flexible conjugate gradients (Notay, 2000), for a preconditioner M that varies. From x = 0 and r = b, it repeats:
//
//   z = M r;  weight[c] = Ap[c].z / p[c].Ap[c]       precondition_and_test
//   p = z - sum of weight[c] p[c]                    take_step
//   alpha = p.r / p.Ap;  x += alpha p;  r -= alpha A p
//
// Here c runs over up to -ksp_fcg_mmax earlier directions p[c], which are stored with their products Ap[c].
#include <algorithm>

#include "basis_kernels.hpp"
#include "exec/event_log.hpp"
#include "solvers/interface/krylov_method.hpp"
#include "solvers/krylov/conjugate.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

using Type = OptionSpec::Type;
constexpr OptionSpec fcg_table[] = {
    {"ksp_fcg_mmax", Type::integer, "30", "The most directions that are kept; each takes two vectors.", {}, 1},
    {"ksp_fcg_truncation_type", Type::choice, "notay",
     "When that many are kept, forget all but the latest, or only the oldest.", "notay|standard"},
};

template <class T>
struct FcgScalars {
  using R = Real<T>;

  Definiteness<R> watch;
  R* curvatures;  // p.Ap for each stored direction.
  int most;
  bool forgets_at_once;
  int count = 0;  // Stored directions.
  int slot = 0;   // The column that the next direction is stored in.
  T alpha = 0;

  KRAIT_INLINE void keep_direction(T pr, R curvature) {
    if (!watch.take_curvature(curvature)) return;
    alpha = pr / curvature;
    curvatures[slot] = curvature;
    count = forgets_at_once ? slot + 1 : larger(count, slot + 1);
    slot = (slot + 1) % most;
  }
};

template <class T>
class FlexibleCg final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  FlexibleCg(const KrylovSystem<T>& system, int most, bool forgets_at_once)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        most_(most),
        forgets_at_once_(forgets_at_once),
        x_(exec_, n_, purpose),
        z_(exec_, n_, purpose),
        p_(exec_, n_, purpose),
        directions_(exec_, padded_stride(n_) * most, purpose),
        products_(exec_, padded_stride(n_) * most, purpose),
        weights_(exec_, most, purpose),
        curvatures_(exec_, most, purpose),
        scalars_(exec_, 1, purpose),
        projection_(exec_, n_, most) {}

  void solve() override {
    const FcgScalars<T> start{
        {system_.iteration.convergence(), system_.variant.norm == NormType::natural, 8 * epsilon<R>},
        curvatures_.data(),
        most_,
        forgets_at_once_};
    exec_.copy(scalars_.data(), &start, sizeof start);
    x_.zero();
    precondition_and_test();
    system_.iteration.repeat([this] {
      take_step();
      precondition_and_test();
    });
  }

  // The residual norm is summed in the same reduction as the weights.
  void precondition_and_test() const {
    using Terms = Sums<R, 2>;
    FcgScalars<T>* s = scalars_.data();
    T *r = system_.rhs, *z = z_.data(), *weights = weights_.data();
    const bool monitors_z = system_.variant.norm == NormType::preconditioned;
    const auto test = KRAIT_LAMBDA(Terms sums) { s->watch.take_residual(sums[0], sums[1]); };
    precondition(system_.M, r, z);
    note_bytes(exec_, passes<T>(2, n_));
    exec_.sum<Terms>(n_, KRAIT_LAMBDA(Local i) { return residual_terms(r[i], z[i], monitors_z); }, test,
                     {.to = projection_.template rider<Terms>()});
    projection_.template run_with_rider<Terms>(
        view(products_), KRAIT_LAMBDA(Local i) { return z[i]; }, test,
        KRAIT_LAMBDA(int c, T dot) { weights[c] = dot / s->curvatures[c]; });
  }

  void take_step() const {
    FcgScalars<T>* s = scalars_.data();
    T *x = x_.data(), *r = system_.rhs, *z = z_.data(), *p = p_.data(), *w = system_.work;
    const BasisView<T> P = view(directions_), AP = view(products_);
    for_each_row(
        exec_, CombinationRows<T>{n_, P, weights_.data()}, KRAIT_LAMBDA(Local i, T sum) { p[i] = z[i] - sum; });
    system_.A.apply(p, w);
    note_bytes(exec_, passes<T>(11, n_));
    exec_.sum<Sums<T, 2>>(
        n_,
        KRAIT_LAMBDA(Local i) {
          P.column(s->slot)[i] = p[i];
          AP.column(s->slot)[i] = w[i];
          return Sums<T, 2>{conj(p[i]) * r[i], conj(p[i]) * w[i]};
        },
        KRAIT_LAMBDA(Sums<T, 2> sums) { s->keep_direction(sums[0], real(sums[1])); });
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          x[i] += s->alpha * p[i];
          r[i] -= s->alpha * w[i];
        });
  }

  void form_solution() override { exec_.copy(system_.work, x_.data(), x_.bytes()); }

 private:
  static constexpr const char* purpose = "flexible CG's vectors";

  BasisView<T> view(const Buffer<T>& kept) const {
    return {kept.data(), padded_stride(n_), n_, &scalars_.data()->count};
  }

  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  int most_;
  bool forgets_at_once_;
  Buffer<T> x_, z_, p_, directions_, products_, weights_;
  Buffer<R> curvatures_;
  Buffer<FcgScalars<T>> scalars_;
  Projection<T> projection_;
};

template <class T>
std::unique_ptr<KrylovMethod<T>> new_fcg(const KrylovSystem<T>& system, const OptionReader& reader) {
  const Index most =
      std::min(reader.get(fcg_table, "ksp_fcg_mmax").integer(), std::max<Index>(system.A.rows().size(), 1));
  return std::make_unique<FlexibleCg<T>>(system, static_cast<int>(most),
                                         reader.choice(fcg_table, "ksp_fcg_truncation_type") == "notay");
}

}  // namespace

template <class T>
KrylovType<T> fcg() {
  return {.name = "fcg",
          .variants = conjugate_variants,
          .options = fcg_table,
          .make = new_fcg<T>,
          .needs = Needs::definite,
          .flexible = Flexible::always};
}

KRAIT_INSTANTIATE_FUNCTION(fcg)

}  // namespace krait::detail::KRAIT_BACKEND
