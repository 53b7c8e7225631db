#pragma once

#include <petscksp.h>

#include "matrix.hpp"

namespace krait::petsc {

constexpr const char* type_name = "krait";

PetscErrorCode create_ksp(KSP ksp);
PetscErrorCode create_pc(PC pc);

// Makes the PC one of Krait's, which sets nothing up, and only keeps hints for a KSP of Krait's.
const PcHints& keep_for_hints(PC pc);

// Undoes that, if the PC is still one of Krait's.
void release(PC pc);

}  // namespace krait::petsc
