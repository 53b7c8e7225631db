// petsc-file SYSTEM.petsc [-coordinates FILE.mtx] [-gradient FILE.petsc] [PETSc's options]
//
// PETSc's time to solution on a matrix and its right-hand side from one file. It prints the least of -repeat runs in
// milliseconds: the set-up, the solve, and a set-up for new values; then the iterations and the relative residual.
#include <petscksp.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>
#include <vector>

namespace {

std::string text_option(const char* name) {
  std::array<char, PETSC_MAX_PATH_LEN> text{};
  PetscCallAbort(PETSC_COMM_WORLD, PetscOptionsGetString(nullptr, nullptr, name, text.data(), text.size(), nullptr));
  return text.data();
}

PetscErrorCode load(const std::string& path, Mat* A, Vec* b) {
  PetscViewer file = nullptr;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path.c_str(), FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  if (b) PetscCall(MatSetFromOptions(*A));
  PetscCall(MatLoad(*A, file));
  if (b) PetscCall(MatCreateVecs(*A, nullptr, b));
  if (b) PetscCall(VecLoad(*b, file));
  return PetscViewerDestroy(&file);
}

// The points from `first` to `end` of a Matrix Market array with three columns, one point after another.
std::vector<PetscReal> points_in(const std::string& path, PetscInt first, PetscInt end) {
  std::ifstream file(path);
  for (std::string comment; file.peek() == '%';) std::getline(file, comment);
  PetscInt count = 0, dimensions = 0;
  file >> count >> dimensions;
  std::vector<PetscReal> points(3 * std::size_t(end - first));
  for (PetscInt at = 0; at < 3 * count; ++at) {
    PetscReal value = 0;
    file >> value;
    if (at % count >= first && at % count < end) points[3 * (at % count - first) + at / count] = value;
  }
  return points;
}

PetscErrorCode add_rigid_body_modes(Mat A, const std::string& path) {
  PetscInt first = 0, end = 0;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  const std::vector<PetscReal> points = points_in(path, first / 3, end / 3);
  const std::vector<PetscScalar> values(points.begin(), points.end());
  Vec coordinates = nullptr;
  MatNullSpace modes = nullptr;
  PetscCall(VecCreateMPIWithArray(PETSC_COMM_WORLD, 3, end - first, PETSC_DECIDE, values.data(), &coordinates));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(MatSetNearNullSpace(A, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  return VecDestroy(&coordinates);
}

// The peers need a positive diagonal. Turning the sign is not timed.
PetscErrorCode turn_if_negative(Mat A, Vec b) {
  PetscScalar trace = 0;
  PetscCall(MatGetTrace(A, &trace));
  if (PetscRealPart(trace) >= 0) return PetscErrorCode{};
  PetscCall(MatScale(A, -1));
  return VecScale(b, -1);
}

double now() {
  MPI_Barrier(PETSC_COMM_WORLD);
  return MPI_Wtime();
}

PetscErrorCode time_file(const std::string& path) {
  Mat A = nullptr, gradient = nullptr;
  Vec b = nullptr, x = nullptr, r = nullptr;
  PetscCall(load(path, &A, &b));
  PetscCall(turn_if_negative(A, b));
  PetscCall(MatCreateVecs(A, &x, &r));
  const std::string coordinates = text_option("-coordinates");
  std::vector<PetscReal> points;
  if (const std::string file = text_option("-gradient"); !file.empty()) {
    PetscInt first = 0, end = 0;
    PetscCall(load(file, &gradient, nullptr));
    PetscCall(MatGetOwnershipRangeColumn(gradient, &first, &end));
    points = points_in(coordinates, first, end);
  } else if (!coordinates.empty()) {
    PetscCall(add_rigid_body_modes(A, coordinates));
  }

  PetscInt runs = 2, iterations = 0;
  PetscBool refactors = PETSC_FALSE;
  PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-repeat", &runs, nullptr));
  PetscCall(PetscOptionsHasName(nullptr, nullptr, "-again", &refactors));
  double set_up = PETSC_INFINITY, solve = PETSC_INFINITY, again = refactors ? PETSC_INFINITY : 0;
  for (PetscInt run = 0; run < runs; ++run) {
    KSP ksp = nullptr;
    PC pc = nullptr;
    const double start = now();
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPGetPC(ksp, &pc));
#ifdef PETSC_HAVE_HYPRE
    if (gradient) PetscCall(PCHYPRESetDiscreteGradient(pc, gradient));
#endif
    if (gradient) PetscCall(PCSetCoordinates(pc, 3, PetscInt(points.size() / 3), points.data()));
    PetscCall(KSPSetUp(ksp));
    const double ready = now();
    PetscCall(KSPSolve(ksp, b, x));
    const double solved = now();
    set_up = std::min(set_up, ready - start), solve = std::min(solve, solved - ready);
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    if (refactors) {
      PetscCall(MatScale(A, -1));
      PetscCall(MatScale(A, -1));
      PetscCall(KSPSetOperators(ksp, A, A));
      const double changed = now();
      PetscCall(KSPSetUp(ksp));
      again = std::min(again, now() - changed);
    }
    PetscCall(KSPDestroy(&ksp));
  }

  PetscReal of_r = 0, of_b = 0;
  PetscCall(MatResidual(A, b, x, r));
  PetscCall(VecNorm(r, NORM_2, &of_r));
  PetscCall(VecNorm(b, NORM_2, &of_b));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.1f %.1f %.1f %" PetscInt_FMT " %.2e\n", 1e3 * set_up, 1e3 * solve,
                        1e3 * again, iterations, double(of_r / of_b)));
  for (Vec* vector : {&b, &x, &r}) PetscCall(VecDestroy(vector));
  PetscCall(MatDestroy(&gradient));
  return MatDestroy(&A);
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCheck(argc > 1, PETSC_COMM_WORLD, PETSC_ERR_USER, "usage: petsc-file SYSTEM.petsc [options]");
  PetscCall(time_file(argv[1]));
  return PetscFinalize();
}
