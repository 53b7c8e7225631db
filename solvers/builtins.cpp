// Every built-in method. Each is defined in the file of its name, under krylov/ or precond/.
#include "exec/scalar_list.hpp"
#include "solvers/methods.hpp"

#define KRAIT_KRYLOV_METHODS(METHOD) \
  METHOD(cg)                         \
  METHOD(gmres)                      \
  METHOD(richardson)                 \
  METHOD(chebyshev)                  \
  METHOD(preonly)

#define KRAIT_PRECONDITIONERS(METHOD) \
  METHOD(none)                        \
  METHOD(jacobi)                      \
  METHOD(gamg)                        \
  METHOD(svd)

namespace krait::detail::KRAIT_BACKEND {

#define KRAIT_DECLARE_KRYLOV(name) \
  template <class T>               \
  KrylovType<T> name();
KRAIT_KRYLOV_METHODS(KRAIT_DECLARE_KRYLOV)

#define KRAIT_DECLARE_PRECONDITIONER(name) \
  template <class T>                       \
  PreconditionerType<T> name();
KRAIT_PRECONDITIONERS(KRAIT_DECLARE_PRECONDITIONER)

#define KRAIT_LIST(name) name<T>(),
template <class T>
Methods<T> builtins() {
  return {{KRAIT_KRYLOV_METHODS(KRAIT_LIST)}, {KRAIT_PRECONDITIONERS(KRAIT_LIST)}};
}

#define KRAIT_INSTANTIATE(T) KRAIT_PROVIDE_TABLE(Methods<T>, builtins<T>())
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
