// A Krylov solve as the preconditioner. Unless it runs a fixed polynomial it is nonlinear, and needs fgmres or fcg.
#include "solvers/automatic/inner_solver.hpp"

namespace krait::detail {
namespace {

constexpr std::string_view ksp_prefixes[] = {"ksp_"};

// The default tolerance keeps inner_solver() from choosing preonly.
template <class T>
std::shared_ptr<Preconditioner<T>> new_ksp(const PreconditionerRequest<T>& request) {
  const OptionReader options = request.options.inner("ksp_").with_defaults(Defaults().set(parameter::rtol, 1e-5));
  auto solver = inner_solver<T>({request.shared(), request.shared()}, options, request.rounding);
  solver->set_up();
  return solver;
}

}  // namespace

template <class T>
PreconditionerType<T> ksp() {
  return {"ksp", {}, new_ksp<T>, ksp_prefixes};
}

KRAIT_INSTANTIATE_FUNCTION(ksp)

}  // namespace krait::detail
