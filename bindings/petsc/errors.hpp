// PETSc's error codes become exceptions within the plug-in, and exceptions become codes at its edge.
#pragma once

#include <petscsys.h>

#include <krait/error.hpp>
#include <stdexcept>
#include <string>
#include <utility>

namespace krait::petsc {

// PETSc has printed its cause already.
struct PetscFailure : std::runtime_error {
  explicit PetscFailure(PetscErrorCode status) : std::runtime_error("a call of PETSc's failed"), code(status) {}

  PetscErrorCode code;
};

inline void check(PetscErrorCode code) {
  if (code != 0) throw PetscFailure(code);
}

template <class Object>
PetscObject as_object(Object object) {
  return reinterpret_cast<PetscObject>(object);
}

inline PetscErrorCode code_for(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::invalid_input: return PETSC_ERR_ARG_WRONG;
    case Error::Kind::out_of_memory: return PETSC_ERR_MEM;
    case Error::Kind::not_converged: return PETSC_ERR_NOT_CONVERGED;
    default: return PETSC_ERR_LIB;
  }
}

// The body of a function that PETSc calls. Krait throws its own errors on all ranks.
template <class Object, class Work>
PetscErrorCode guard(Object object, const char* function, const Work& work) noexcept {
  const auto report = [&](MPI_Comm comm, PetscErrorCode code, PetscErrorType type, const char* text) {
    return PetscError(comm, __LINE__, function, __FILE__, code, type, "Krait: %s", text);
  };
  try {
    work();
    return PetscErrorCode{};
  } catch (const PetscFailure& failure) {
    return report(PETSC_COMM_SELF, failure.code, PETSC_ERROR_REPEAT, failure.what());
  } catch (const Error& error) {
    return report(PetscObjectComm(as_object(object)), code_for(error.kind()), PETSC_ERROR_INITIAL, error.what());
  } catch (const std::exception& error) {
    return report(PETSC_COMM_SELF, PETSC_ERR_LIB, PETSC_ERROR_INITIAL, error.what());
  }
}

}  // namespace krait::petsc
