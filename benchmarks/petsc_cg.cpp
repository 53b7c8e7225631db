// PETSc's Jacobi-CG iteration on a gallery problem, timed as krait-bench times Krait's. compare-petsc builds this.
#include <petscksp.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>

#include "linalg/model_problems.hpp"

namespace {

using krait::detail::ModelProblem;

PetscErrorCode assemble(const ModelProblem& problem, PetscInt n, Mat* A, Vec* b) {
  const PetscInt rows = problem.unknowns_per_point * n * n * n;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, nullptr, 1, PETSC_DECIDE, PETSC_DECIDE, rows, rows, A));
  PetscCall(MatSetUp(*A));
  PetscCall(MatCreateVecs(*A, nullptr, b));
  PetscCall(VecGetOwnershipRange(*b, &first, &end));
  const auto generator = problem.generator(n, first, end);
  for (PetscInt row = first; row < end; ++row) {
    krait::detail::ModelRow entries;
    generator(row, entries);
    for (const auto [column, value] : entries.entries()) {
      PetscCall(MatSetValue(*A, row, static_cast<PetscInt>(column), value, INSERT_VALUES));
    }
    PetscCall(VecSetValue(*b, row, krait::detail::uniform(0, row), INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecAssemblyBegin(*b));
  return VecAssemblyEnd(*b);
}

PetscErrorCode time_solve(KSP ksp, Vec b, Vec x, PetscInt iterations, double* seconds) {
  PetscInt done = 0;
  PetscCall(KSPSetTolerances(ksp, 0, 0, PETSC_CURRENT, iterations));
  MPI_Barrier(PETSC_COMM_WORLD);
  const double start = MPI_Wtime();
  PetscCall(KSPSolve(ksp, b, x));
  *seconds = MPI_Wtime() - start;
  PetscCall(KSPGetIterationNumber(ksp, &done));
  PetscCheck(done == iterations, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "CG stopped early");
  return PETSC_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const std::string name = argc > 1 ? argv[1] : "";
  const auto problems = krait::detail::model_problems();
  const auto problem = std::ranges::find(problems, name.substr(0, name.find(':')), &ModelProblem::name);
  PetscCheck(problem != problems.end(), PETSC_COMM_WORLD, PETSC_ERR_USER, "usage: petsc-cg NAME:N");

  Mat A = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  KSP ksp = nullptr;
  PetscCall(assemble(*problem, std::stoi(name.substr(name.find(':') + 1)), &A, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(PetscOptionsInsertString(nullptr, "-ksp_type cg -pc_type jacobi -ksp_norm_type unpreconditioned"));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));

  double shorter = 0;
  std::array<double, 3> differences{};
  PetscCall(time_solve(ksp, b, x, 120, &shorter));
  for (double& difference : differences) {
    PetscCall(time_solve(ksp, b, x, 240, &difference));
    PetscCall(time_solve(ksp, b, x, 120, &shorter));
    difference -= shorter;
  }
  std::ranges::sort(differences);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.1f\n", differences[1] / 120 * 1e6));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
