// Sparse LU with pivoting; see factor/direct.hpp.
#include "solvers/factor/direct.hpp"
#include "solvers/factor/options.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> lu() {
  const auto make = [](const PreconditionerRequest<T>& request) { return direct_solver(request, Pc::lu); };
  return {
      .name = "lu", .options = factor_options(), .make = make, .solves_directly = true, .may_pivot_on_rounding = true};
}

KRAIT_INSTANTIATE_FUNCTION(lu)

}  // namespace krait::detail
