// Chooses the eigenvalue interval, given or estimated, for Chebyshev iteration, which is in polynomial.hpp.
#include "solvers/krylov/polynomial.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

using Type = OptionSpec::Type;
constexpr OptionSpec chebyshev_table[] = {
    {"ksp_chebyshev_eigenvalues", Type::reals, "", "The ends of the interval, in place of an estimate."},
    {"ksp_chebyshev_esteig", Type::reals, "0,0.1,0,1.1",
     "a,b,c,d: the interval runs from a min + b max to c min + d max, of the estimated eigenvalues."},
    {"ksp_chebyshev_esteig_steps", Type::integer, "10", "The Krylov steps of the estimate.", {}, 1},
    {.name = "esteig_ksp_max_it", .type = Type::integer, .least = 1, .alias_of = "ksp_chebyshev_esteig_steps"},
    {"esteig_ksp_type", Type::choice, "", "Either is accepted. Krait estimates with cg where the matrix allows it.",
     "cg|gmres"},
};

ChooseInterval interval_for(const OptionReader& reader) {
  reader.get(chebyshev_table, "esteig_ksp_type");
  if (const Option given = reader.get(chebyshev_table, "ksp_chebyshev_eigenvalues"); given.was_given()) {
    const std::vector<double> ends = given.reals();
    if (ends.size() != 2 || ends[0] * ends[1] < 0 || ends[0] + ends[1] == 0) {
      throw Error(given.title() + " needs two numbers of one sign, not " + given.text());
    }
    return [ends](const std::function<Interval(int)>& /*estimate*/) { return Interval{ends[0], ends[1]}; };
  }
  const Option given = reader.get(chebyshev_table, "ksp_chebyshev_esteig");
  const std::vector<double> weights = given.reals();
  if (weights.size() != 4 || !(weights[0] + weights[1] + weights[2] + weights[3] > 0)) {
    throw Error(given.title() + " needs four numbers with a positive sum, not " + given.text());
  }
  const auto steps = static_cast<int>(reader.get(chebyshev_table, "ksp_chebyshev_esteig_steps").integer());
  return [weights, steps](const std::function<Interval(int)>& estimate) {
    const auto [low, high] = estimate(steps);
    return Interval{weights[0] * low + weights[1] * high, weights[2] * low + weights[3] * high};
  };
}

template <class T>
std::unique_ptr<KrylovMethod<T>> new_chebyshev(const KrylovSystem<T>& system, const OptionReader& reader) {
  return polynomial_method(system, interval_for(reader));
}

template <class T>
std::unique_ptr<Smoother<T>> chebyshev_smoother(const SmootherSystem<T>& system, const OptionReader& reader) {
  return polynomial_smoother(system, interval_for(reader));
}

}  // namespace

template <class T>
KrylovType<T> chebyshev() {
  return {.name = "chebyshev",
          .variants = polynomial_variants,
          .options = chebyshev_table,
          .make = new_chebyshev<T>,
          .make_smoother = chebyshev_smoother<T>,
          .flexible = Flexible::always};
}

KRAIT_INSTANTIATE_FUNCTION(chebyshev)

}  // namespace krait::detail::KRAIT_BACKEND
