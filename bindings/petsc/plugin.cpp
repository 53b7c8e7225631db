#include "plugin.hpp"

// PETSc calls it when it loads the plug-in, by a name that it derives from the file's.
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_krait_petsc() {  // NOLINT(readability-identifier-naming)
  using namespace krait::petsc;
  const PetscErrorCode code = KSPRegister(type_name, create_ksp);
  return code != 0 ? code : PCRegister(type_name, create_pc);
}
