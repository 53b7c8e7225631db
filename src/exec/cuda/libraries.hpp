// cuBLAS and cuSPARSE. They take most of a second to load and few solves need them, so each is loaded on first use.
#pragma once

// cuSPARSE marks its ILU(0) as deprecated, and has nothing in its place.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cusparse.h>

#include <krait/error.hpp>
#include <memory>
#include <string>

#include "core/shared_library.hpp"

namespace krait::detail::cuda {

struct Cublas : SharedLibrary {
  Cublas() : SharedLibrary("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)) {}

  static const Cublas& get() {
    static const Cublas library;
    return library;
  }

  decltype(&cublasCreate_v2) create = find<decltype(create)>("cublasCreate_v2");
  decltype(&cublasDestroy_v2) destroy = find<decltype(destroy)>("cublasDestroy_v2");
  decltype(&cublasSetStream_v2) set_stream = find<decltype(set_stream)>("cublasSetStream_v2");
  decltype(&cublasAxpyEx) axpy = find<decltype(axpy)>("cublasAxpyEx");
};

inline SharedLibrary& cusparse_library() {
  static SharedLibrary library("libcusparse.so." + std::to_string(CUSPARSE_VER_MAJOR));
  return library;
}

// Products do without cuSPARSE, so only a preconditioner meets this error, and Krait can fall back on another.
template <class Function>
Function find_in_cusparse(const char* name) {
  if (const auto function = cusparse_library().find<Function>(name)) return function;
  throw Error("triangular solves on a GPU need cuSPARSE, which cannot be loaded: " + cusparse_library().fault(),
              Error::Kind::preconditioner_failed);
}

// cuSPARSE's function of this name, with the type that its header declares.
#define KRAIT_CUSPARSE(name)                                                                 \
  [] {                                                                                       \
    static const auto found = find_in_cusparse<decltype(&cusparse##name)>("cusparse" #name); \
    return found;                                                                            \
  }()

// Owns an object of cuSPARSE's.
template <class Object, class Destroy>
std::shared_ptr<Object> owned(Object* object, Destroy destroy) {
  return {object, destroy};
}

}  // namespace krait::detail::cuda
