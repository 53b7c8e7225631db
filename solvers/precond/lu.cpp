// Sparse LU with matching, scaling, a minimum-degree order and threshold pivoting.
#include "solvers/factor/options.hpp"
#include "solvers/factor/root_direct.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> lu() {
  const auto make = [](const PreconditionerRequest<T>& request) {
    return root_direct_solver(request, DirectRequest::Kind::lu);
  };
  return {
      .name = "lu", .options = factor_options(), .make = make, .solves_directly = true, .may_pivot_on_rounding = true};
}

KRAIT_INSTANTIATE_FUNCTION(lu)

}  // namespace krait::detail
