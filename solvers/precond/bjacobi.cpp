// Block Jacobi: Schwarz's method with no overlap.
#include "solvers/precond/schwarz.hpp"

namespace krait::detail {
namespace {

constexpr OptionSpec bjacobi_table[] = {
    {"pc_bjacobi_blocks", OptionSpec::Type::integer, "", "The blocks on all ranks. Default: one a rank.", {}, 1},
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_bjacobi(const PreconditionerRequest<T>& request) {
  return schwarz(request, {.name = "bjacobi", .blocks = request.options.get(bjacobi_table, "pc_bjacobi_blocks")});
}

}  // namespace

template <class T>
PreconditionerType<T> bjacobi() {
  return {"bjacobi", bjacobi_table, new_bjacobi<T>, subdomain_prefixes};
}

KRAIT_INSTANTIATE_FUNCTION(bjacobi)

}  // namespace krait::detail
