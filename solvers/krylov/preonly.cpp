// -ksp_type preonly applies the preconditioner once: x = M b.
#include "linalg/spmv/spmv.hpp"
#include "solvers/krylov/polynomial.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr Variant preonly_variants[] = {{Side::left, NormType::none}};

template <class T>
class Preonly final : public KrylovMethod<T> {
 public:
  explicit Preonly(const KrylovSystem<T>& system)
      : system_(system), x_(system.A.device(), system.A.local_rows(), "a method's vectors") {}

  void solve() override {
    const auto norm = [&](T* r) { return two_norm<T>(system_.A.device(), {{r, system_.A.local_rows()}}); };
    x_.zero();
    if (!system_.iteration.report(norm(system_.rhs), 0)) return;
    precondition(system_.M, system_.rhs, x_.data());
    subtract_product<T>(system_.A, x_.data(), system_.rhs, system_.work);
    system_.iteration.report(norm(system_.work), 1, Reason::converged_its);
  }

  void form_solution() override { system_.A.device().copy(system_.work, x_.data(), x_.bytes()); }

 private:
  KrylovSystem<T> system_;
  Buffer<T> x_;
};

// As a smoother, it takes one Richardson step: x += M (b - A x).
template <class T>
std::unique_ptr<Smoother<T>> preonly_smoother(const SmootherSystem<T>& system, const OptionReader& /*reader*/) {
  return polynomial_smoother<T>({system.A, system.M, 1, system.is_hermitian},
                                [](const std::function<Interval(int)>& /*estimate*/) {
                                  return Interval{1, 1};
                                });
}

}  // namespace

template <class T>
KrylovType<T> preonly() {
  return {.name = "preonly",
          .variants = preonly_variants,
          .make = make_without_options<Preonly, T>,
          .make_smoother = preonly_smoother<T>,
          .flexible = Flexible::always};
}

KRAIT_INSTANTIATE_FUNCTION(preonly)

}  // namespace krait::detail::KRAIT_BACKEND
