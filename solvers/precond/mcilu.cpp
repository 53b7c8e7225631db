// Multicolour ILU. Rows of one colour are not coupled, so each colour is solved by one kernel. It takes more iterations
// than ILU in the natural order, but each is much faster on a GPU.
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> mcilu() {
  const auto make = [](const PreconditionerRequest<T>& request) {
    return incomplete_factors(request, {.name = "mcilu", .elimination = {Elimination::Rule::ilu}, .is_coloured = true});
  };
  return {.name = "mcilu", .options = factor_options(), .make = make, .takes_single_precision = true};
}

KRAIT_INSTANTIATE_FUNCTION(mcilu)

}  // namespace krait::detail
