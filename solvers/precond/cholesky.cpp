// Sparse L D L^H, or L D L^T; see factor/direct.hpp.
#include "solvers/factor/direct.hpp"
#include "solvers/factor/options.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> cholesky() {
  const auto make = [](const PreconditionerRequest<T>& request) { return direct_solver(request, Pc::cholesky); };
  return {.name = "cholesky",
          .options = factor_options(),
          .make = make,
          .solves_directly = true,
          .may_pivot_on_rounding = true};
}

KRAIT_INSTANTIATE_FUNCTION(cholesky)

}  // namespace krait::detail
