// Every built-in method. A function of the same name, in the file of that name, returns its description.
#pragma once

#include <string_view>

// clang-format off
#define KRAIT_KRYLOV_METHODS(METHOD) \
  METHOD(cg) METHOD(fcg) METHOD(pipecg) METHOD(minres) \
  METHOD(gmres) METHOD(fgmres) METHOD(bcgs) METHOD(lsqr) \
  METHOD(richardson) METHOD(chebyshev) METHOD(preonly)

// Those that have kernels of their own, and those that are compiled once.
#define KRAIT_PORTABLE_PRECONDITIONERS(METHOD) METHOD(jacobi) METHOD(pbjacobi) METHOD(gamg) METHOD(mg) METHOD(svd)
#define KRAIT_COMMON_PRECONDITIONERS(METHOD) \
  METHOD(none) METHOD(sor) METHOD(ilu) METHOD(icc) METHOD(mcilu) METHOD(dilu) METHOD(ilut) \
  METHOD(lu) METHOD(cholesky) METHOD(bjacobi) METHOD(additive_schwarz) METHOD(fieldsplit) METHOD(ksp)

namespace krait::detail {

// A Krylov method and a preconditioner, by their places in the catalogue. Those that a program registers come last.
#define KRAIT_ENUMERATOR(name) name,
enum class Ksp { KRAIT_KRYLOV_METHODS(KRAIT_ENUMERATOR) };
enum class Pc { KRAIT_PORTABLE_PRECONDITIONERS(KRAIT_ENUMERATOR) KRAIT_COMMON_PRECONDITIONERS(KRAIT_ENUMERATOR) };
// clang-format on

std::string_view name(Ksp method);
std::string_view name(Pc preconditioner);

}  // namespace krait::detail
