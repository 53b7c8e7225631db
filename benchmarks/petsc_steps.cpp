// petsc-steps NAME:N | elements | NAME:N -pc_type ...
//
// PETSc's Jacobi-CG iteration, its assembly, or its time to solution, timed as krait-bench times Krait's. compare-petsc
// builds this.
#include <petscksp.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "gallery/model_problems.hpp"

namespace {

using krait::detail::ModelProblem;

PetscErrorCode assemble(const ModelProblem& problem, PetscInt n, Mat* A, Vec* b) {
  const PetscInt rows = problem.unknowns_per_point * n * n * n;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, nullptr, problem.unknowns_per_point, PETSC_DECIDE, PETSC_DECIDE,
                                 rows, rows, A));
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

const ModelProblem* find_problem(const std::string& name) {
  const auto problems = krait::detail::model_problems();
  const auto problem = std::ranges::find(problems, name.substr(0, name.find(':')), &ModelProblem::name);
  return problem == problems.end() ? nullptr : &*problem;
}

// The exact row lengths are counted outside the clock.
PetscErrorCode time_elements() {
  constexpr PetscInt n = 40;
  PetscInt rows = 3 * n * n * n, own = PETSC_DECIDE, end = 0;
  PetscCall(PetscSplitOwnershipBlock(PETSC_COMM_WORLD, 3, &own, &rows));
  MPI_Scan(&own, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD);
  const PetscInt first = end - own;
  std::vector<PetscInt> local(own), remote(own);
  const auto generator = find_problem("elasticity")->generator(n, first, end);
  for (PetscInt row = first; row < end; ++row) {
    krait::detail::ModelRow entries;
    generator(row, entries);
    for (const auto [column, value] : entries.entries())
      ++(column >= first && column < end ? local : remote)[row - first];
  }
  std::array<std::array<double, 5>, 2> seconds{};
  for (int sample = 0; sample < 5; ++sample) {
    Mat A = nullptr;
    for (int again = 0; again < 2; ++again) {
      MPI_Barrier(PETSC_COMM_WORLD);
      const double start = MPI_Wtime();
      PetscCall(again ? MatZeroEntries(A)
                      : MatCreateAIJ(PETSC_COMM_WORLD, own, own, rows, rows, 0, local.data(), 0, remote.data(), &A));
      krait::detail::for_elastic_elements(n, first, end, [&](auto unknowns, auto stiffness) {
        PetscCallVoid(MatSetValues(A, 24, unknowns.data(), 24, unknowns.data(), stiffness.data(), ADD_VALUES));
      });
      PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
      PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
      MPI_Barrier(PETSC_COMM_WORLD);
      seconds[again][sample] = MPI_Wtime() - start;
    }
    PetscCall(MatDestroy(&A));
  }
  for (auto& samples : seconds) std::ranges::sort(samples);
  return PetscPrintf(PETSC_COMM_WORLD, "%.1f %.1f\n", seconds[0][2] * 1e6, seconds[1][2] * 1e6);
}

PetscErrorCode add_rigid_body_modes(Mat A, PetscInt n) {
  Vec coordinates = nullptr;
  MatNullSpace modes = nullptr;
  PetscInt first = 0, end = 0;
  PetscCall(MatCreateVecs(A, &coordinates, nullptr));
  PetscCall(VecGetOwnershipRange(coordinates, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    const std::array point{row / 3 % n, row / 3 / n % n, row / 3 / n / n};
    PetscCall(VecSetValue(coordinates, row, point[row % 3], INSERT_VALUES));
  }
  PetscCall(VecAssemblyBegin(coordinates));
  PetscCall(VecAssemblyEnd(coordinates));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(MatSetNearNullSpace(A, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  return VecDestroy(&coordinates);
}

// Prints the least of three, in milliseconds, and the iterations.
PetscErrorCode time_to_solution(Mat A, Vec b, Vec x) {
  PetscCall(MatSetOption(A, MAT_SPD, PETSC_TRUE));
  double least = PETSC_INFINITY;
  PetscInt iterations = 0;
  for (int run = 0; run < 3; ++run) {
    KSP ksp = nullptr;
    MPI_Barrier(PETSC_COMM_WORLD);
    const double start = MPI_Wtime();
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, b, x));
    least = std::min(least, MPI_Wtime() - start);
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(KSPDestroy(&ksp));
  }
  return PetscPrintf(PETSC_COMM_WORLD, "%.0f (%" PetscInt_FMT ")\n", least * 1e3, iterations);
}

PetscErrorCode time_iteration(Mat A, Vec b, Vec x) {
  KSP ksp = nullptr;
  PetscCall(PetscOptionsInsertString(nullptr, "-pc_type jacobi"));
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

  return KSPDestroy(&ksp);
}

PetscErrorCode time_problem(const std::string& name) {
  const ModelProblem* problem = find_problem(name);
  PetscCheck(problem, PETSC_COMM_WORLD, PETSC_ERR_USER, "usage: petsc-steps NAME:N [-pc_type ...] | elements");
  const PetscInt n = std::stoi(name.substr(name.find(':') + 1));
  Mat A = nullptr;
  Vec b = nullptr, x = nullptr;
  PetscBool solves = PETSC_FALSE;
  PetscCall(assemble(*problem, n, &A, &b));
  PetscCall(VecDuplicate(b, &x));
  if (problem->unknowns_per_point == 3) PetscCall(add_rigid_body_modes(A, n));
  PetscCall(PetscOptionsHasName(nullptr, nullptr, "-pc_type", &solves));
  PetscCall(PetscOptionsInsertString(nullptr, "-ksp_type cg -ksp_norm_type unpreconditioned"));
  PetscCall(solves ? time_to_solution(A, b, x) : time_iteration(A, b, x));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const std::string name = argc > 1 ? argv[1] : "";
  PetscCall(name == "elements" ? time_elements() : time_problem(name));
  return PetscFinalize();
}
