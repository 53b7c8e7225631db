// The list of built-in methods. Each name is a function that returns the method's description.
#pragma once

#include <string_view>

// clang-format off
#define KRAIT_KRYLOV_METHODS(METHOD) \
  METHOD(cg) METHOD(fcg) METHOD(pipecg) METHOD(minres) \
  METHOD(gmres) METHOD(fgmres) METHOD(bcgs) METHOD(bcgsl) METHOD(lsqr) \
  METHOD(richardson) METHOD(chebyshev) METHOD(preonly)

// Portable preconditioners have kernels, and are compiled for each back end. Common ones are compiled once.
#define KRAIT_PORTABLE_PRECONDITIONERS(METHOD) \
  METHOD(jacobi) METHOD(pbjacobi) METHOD(gamg) METHOD(mg) METHOD(ams) METHOD(svd)
#define KRAIT_COMMON_PRECONDITIONERS(METHOD) \
  METHOD(none) METHOD(sor) METHOD(ilu) METHOD(icc) METHOD(mcilu) METHOD(dilu) METHOD(ilut) \
  METHOD(lu) METHOD(cholesky) METHOD(bjacobi) METHOD(additive_schwarz) METHOD(fieldsplit) METHOD(lsc) METHOD(ksp)

namespace krait::detail {

// Indices into the catalogue. Methods that a program registers follow the built-in ones.
#define KRAIT_ENUMERATOR(name) name,
enum class Ksp { KRAIT_KRYLOV_METHODS(KRAIT_ENUMERATOR) };
enum class Pc { KRAIT_PORTABLE_PRECONDITIONERS(KRAIT_ENUMERATOR) KRAIT_COMMON_PRECONDITIONERS(KRAIT_ENUMERATOR) };
// clang-format on

std::string_view name(Ksp method);
std::string_view name(Pc preconditioner);

}  // namespace krait::detail
