// Additive Schwarz with overlap; by default the restricted kind (Cai and Sarkis, 1999).
#include "solvers/precond/schwarz.hpp"

namespace krait::detail {
namespace {

constexpr OptionSpec asm_table[] = {
    {"pc_asm_blocks", OptionSpec::Type::integer, "", "The subdomains on all ranks. Default: one a rank.", {}, 1},
    {"pc_asm_overlap", OptionSpec::Type::integer, "1", "How often a subdomain grows by the columns of its rows."},
    {"pc_asm_type", OptionSpec::Type::choice, "restrict",
     "Whether the overlap's residual is read (restrict), its correction added (interpolate), or both (basic), as CG "
     "needs.",
     "restrict|basic|interpolate|none"},
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_asm(const PreconditionerRequest<T>& request) {
  const OptionReader& reader = request.options;
  const std::string type = reader.choice(asm_table, "pc_asm_type");
  return schwarz(request, {.name = "asm",
                           .blocks = reader.get(asm_table, "pc_asm_blocks"),
                           .overlap = reader.get(asm_table, "pc_asm_overlap").integer(),
                           .reads_overlap = type == "restrict" || type == "basic",
                           .adds_overlap = type == "interpolate" || type == "basic"});
}

}  // namespace

// `asm` is a C++ keyword.
template <class T>
PreconditionerType<T> additive_schwarz() {
  return {.name = "asm",
          .options = asm_table,
          .make = new_asm<T>,
          .inner_prefixes = subdomain_prefixes,
          .may_pivot_on_rounding = true};
}

KRAIT_INSTANTIATE_FUNCTION(additive_schwarz)

}  // namespace krait::detail
