// What Krait takes from a PETSc object's surroundings: its communicator, and its options.
#pragma once

#include <petscviewer.h>

#include <krait/context.hpp>
#include <string>

namespace krait::petsc {

// Collective. The objects on one communicator share a Context, which ends with it.
Context context_of(PetscObject object);

// The options under the object's prefix and "krait_", without those.
Options solver_options_of(PetscObject object);

// Collective. Prints under -ksp_converged_reason, and else under -info.
void explain(PetscObject object, const std::string& text);

// Collective. It does nothing unless the viewer takes text.
void print(PetscViewer viewer, const std::string& lines);

}  // namespace krait::petsc
