// Flexible GMRES (Saad, 1993): right-preconditioned GMRES that stores each z[j] = M v[j] and updates x += Z y, so that
// M may vary. Unless M is diagonal, that doubles the memory of the basis. The loop is in gmres.cpp.
#include "solvers/krylov/gmres.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr Variant fgmres_variants[] = {{Side::right, NormType::unpreconditioned, Rounding::tolerated},
                                       {Side::right, NormType::none, Rounding::tolerated}};

template <class T>
std::unique_ptr<KrylovMethod<T>> new_fgmres(const KrylovSystem<T>& system, const OptionReader& reader) {
  return make_gmres(system, reader, Flexibility::always);
}

}  // namespace

template <class T>
KrylovType<T> fgmres() {
  return {.name = "fgmres",
          .variants = fgmres_variants,
          .options = gmres_options(),
          .make = new_fgmres<T>,
          .estimates_spectrum = true,
          .flexible = Flexible::always};
}

KRAIT_INSTANTIATE_FUNCTION(fgmres)

}  // namespace krait::detail::KRAIT_BACKEND
