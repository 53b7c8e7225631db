// Every built-in method. Each is defined in the file of its name, under krylov/ or precond/.
#include "exec/scalar_list.hpp"
#include "solvers/interface/methods.hpp"

// clang-format off
#define KRAIT_KRYLOV_METHODS(METHOD) \
  METHOD(cg) METHOD(fcg) METHOD(pipecg) METHOD(minres) \
  METHOD(gmres) METHOD(fgmres) METHOD(bcgs) METHOD(lsqr) \
  METHOD(richardson) METHOD(chebyshev) METHOD(preonly)

// Those that have kernels of their own, and those that are compiled once.
#define KRAIT_PORTABLE_PRECONDITIONERS(METHOD) METHOD(jacobi) METHOD(pbjacobi) METHOD(gamg) METHOD(svd)
#define KRAIT_COMMON_PRECONDITIONERS(METHOD) \
  METHOD(none) METHOD(sor) METHOD(ilu) METHOD(icc) METHOD(mcilu) METHOD(dilu) METHOD(ilut) \
  METHOD(lu) METHOD(cholesky) METHOD(bjacobi) METHOD(additive_schwarz) METHOD(fieldsplit) METHOD(ksp)
// clang-format on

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

#define KRAIT_INSTANTIATE(T) KRAIT_PROVIDE_TABLE(Methods<T>, builtins<T>())
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
