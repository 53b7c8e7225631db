// Sparse L D L^H in a minimum-degree order.
#include "solvers/factor/options.hpp"
#include "solvers/factor/root_direct.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> cholesky() {
  const auto make = [](const PreconditionerRequest<T>& request) {
    return root_direct_solver(request, DirectRequest::Kind::cholesky);
  };
  return {.name = "cholesky",
          .options = factor_options(),
          .make = make,
          .solves_directly = true,
          .may_pivot_on_rounding = true};
}

KRAIT_INSTANTIATE_FUNCTION(cholesky)

}  // namespace krait::detail
