// What Krait takes from a PETSc object's surroundings: its communicator, and its options.
#pragma once

#include <petscviewer.h>

#include <krait/context.hpp>
#include <map>
#include <string>

namespace krait::petsc {

// Collective. The objects on one communicator share a Context, which ends with it.
Context context_of(PetscObject object);

// The options under an object's prefix and "krait_", without those. As with PETSc's own types, they hold once they
// are read, since a program may clear them after XXXSetFromOptions.
class OwnOptions {
 public:
  // Returns whether any is new.
  bool read(PetscObject object);

  Options get() const;

 private:
  std::map<std::string, std::string> values_;
};

// Collective. Prints under -ksp_converged_reason, and else under -info.
void explain(PetscObject object, const std::string& text);

// Collective. It does nothing unless the viewer takes text.
void print(PetscViewer viewer, const std::string& lines);

}  // namespace krait::petsc
