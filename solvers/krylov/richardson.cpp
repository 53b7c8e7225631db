// Richardson iteration: x += scale M (b - A x). With -pc_type jacobi it is damped Jacobi, or l1-Jacobi. It runs as
// Chebyshev iteration (polynomial.hpp) on an interval of one point, 1 / scale.
#include "solvers/krylov/polynomial.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr OptionSpec richardson_table[] = {
    {"ksp_richardson_scale",
     OptionSpec::Type::real,
     "",
     "The damping. Default: 1; for a smoother, 1.5 over the largest eigenvalue.",
     {},
     -infinity<double>,
     infinity<double>},
};

ChooseInterval interval_for(const OptionReader& reader, bool smooths) {
  const Option given = reader.get(richardson_table, "ksp_richardson_scale");
  const double scale = given.was_given() ? given.real() : 1;
  if (scale == 0 || !is_finite(scale)) throw Error(given.title() + " must be finite, and not zero");
  return [scale, adapts = smooths && !given.was_given()](const std::function<Interval(int)>& estimate) {
    const double point = adapts ? estimate(10).high / 1.5 : 1 / scale;
    return Interval{point, point};
  };
}

template <class T>
std::unique_ptr<KrylovMethod<T>> new_richardson(const KrylovSystem<T>& system, const OptionReader& reader) {
  return polynomial_method(system, interval_for(reader, false));
}

template <class T>
std::unique_ptr<Smoother<T>> richardson_smoother(const SmootherSystem<T>& system, const OptionReader& reader) {
  return polynomial_smoother(system, interval_for(reader, true));
}

}  // namespace

template <class T>
KrylovType<T> richardson() {
  return {.name = "richardson",
          .variants = polynomial_variants,
          .options = richardson_table,
          .make = new_richardson<T>,
          .make_smoother = richardson_smoother<T>,
          .flexible = Flexible::always};
}

KRAIT_INSTANTIATE_FUNCTION(richardson)

}  // namespace krait::detail::KRAIT_BACKEND
