// A back end's table of the methods that interface/builtins.hpp lists.
#include "solvers/interface/catalogue.hpp"

#define KRAIT_DECLARE_KRYLOV(name) \
  template <class T>               \
  KrylovType<T> name();
#define KRAIT_DECLARE_PRECONDITIONER(name) \
  template <class T>                       \
  PreconditionerType<T> name();

namespace krait::detail {
KRAIT_COMMON_PRECONDITIONERS(KRAIT_DECLARE_PRECONDITIONER)
}

namespace krait::detail::KRAIT_BACKEND {

KRAIT_KRYLOV_METHODS(KRAIT_DECLARE_KRYLOV)
KRAIT_PORTABLE_PRECONDITIONERS(KRAIT_DECLARE_PRECONDITIONER)

#define KRAIT_LIST(name) name<T>(),
template <class T>
Methods<T> builtins() {
  return {{KRAIT_KRYLOV_METHODS(KRAIT_LIST)},
          {KRAIT_PORTABLE_PRECONDITIONERS(KRAIT_LIST) KRAIT_COMMON_PRECONDITIONERS(KRAIT_LIST)}};
}

KRAIT_FOR_EACH_SCALAR(KRAIT_PROVIDE_TABLE_FOR, Methods, builtins)

}  // namespace krait::detail::KRAIT_BACKEND
