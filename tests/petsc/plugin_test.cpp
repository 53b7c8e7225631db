// A PETSc program that knows Krait only by the name of a type. PETSC_OPTIONS loads the plug-in.
#include <petscksp.h>

#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"

#define OK(call) REQUIRE((call) == 0)

namespace {

using test::check_mentions;

constexpr PetscInt side = 12, n = side * side;

// Five points on a grid, with two uncoupled unknowns at each, and a wind.
Mat grid(MatType type, PetscScalar wind = 0, PetscScalar diagonal = 4.5) {
  Mat A = nullptr;
  PetscInt first = 0, end = 0;
  OK(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 2 * n, 2 * n, 12, nullptr, 12, nullptr, &A));
  OK(MatSetBlockSize(A, 2));
  OK(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    const PetscInt x = row / 2 % side;
    const PetscInt columns[] = {row - 2 * side, x > 0 ? row - 2 : -1, row, x + 1 < side ? row + 2 : -1,
                                row + 2 * side < 2 * n ? row + 2 * side : -1};
    const PetscScalar values[] = {-1, -1.0 - wind, diagonal + wind, -1, -1};
    OK(MatSetValues(A, 1, &row, 5, columns, values, INSERT_VALUES));
  }
  OK(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  OK(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  if (std::string(type) == MATSBAIJ) OK(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  OK(MatConvert(A, type, MAT_INPLACE_MATRIX, &A));
  return A;
}

// It owns the matrix.
struct Problem {
  Problem(Mat matrix, const std::string& options) : A(matrix) {
    static int count = 0;
    const std::string prefix = "p" + std::to_string(++count) + "_";
    OK(PetscOptionsPrefixPush(nullptr, prefix.c_str()));
    OK(PetscOptionsInsertString(nullptr, ("-ksp_rtol 1e-11 " + options).c_str()));
    OK(PetscOptionsPrefixPop(nullptr));
    OK(KSPCreate(PETSC_COMM_WORLD, &ksp));
    OK(KSPSetOptionsPrefix(ksp, prefix.c_str()));
    OK(KSPSetOperators(ksp, A, A));
    OK(KSPSetFromOptions(ksp));
    OK(KSPGetPC(ksp, &pc));
    OK(MatCreateVecs(A, &x, &b));
    OK(VecDuplicate(x, &exact));
    OK(VecSetRandom(exact, nullptr));
  }

  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  ~Problem() {
    for (Vec* vec : {&x, &b, &exact}) VecDestroy(vec);
    KSPDestroy(&ksp), MatDestroy(&A);
  }

  KSPConvergedReason solve(bool is_transposed = false) {
    KSPConvergedReason reason{};
    OK((is_transposed ? MatMultTranspose : MatMult)(A, exact, b));
    OK((is_transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
    OK(KSPGetConvergedReason(ksp, &reason));
    OK(KSPGetIterationNumber(ksp, &iterations));
    return reason;
  }

  void check_solves(bool is_transposed = false) {
    CHECK(solve(is_transposed) > 0);
    PetscReal error = 0;
    OK(VecAXPY(x, -1, exact));
    OK(VecNorm(x, NORM_INFINITY, &error));
    OK(VecAXPY(x, 1, exact));
    CHECK(error < 1e-8);
  }

  // On rank 0.
  void check_view(std::initializer_list<std::string_view> parts) const {
    const test::Folder folder;
    PetscViewer viewer = nullptr;
    OK(PetscViewerASCIIOpen(PETSC_COMM_WORLD, folder.path("view").c_str(), &viewer));
    OK(KSPView(ksp, viewer));
    OK(PetscViewerDestroy(&viewer));
    if (PetscGlobalRank == 0) check_mentions(test::read_file(folder.path("view")), parts);
  }

  // The text of the error that a solve gives.
  std::string error() const {
    std::string text;
    const auto keep = [](MPI_Comm, int, const char*, const char*, PetscErrorCode code, PetscErrorType,
                         const char* message,
                         void* to) { return *static_cast<std::string*>(to) += message ? message : "", code; };
    OK(VecSet(b, 1));
    OK(PetscPushErrorHandler(keep, &text));
    const PetscErrorCode code = KSPSolve(ksp, b, x);
    OK(PetscPopErrorHandler());
    CHECK(code != 0);
    return text;
  }

  Mat A;
  KSP ksp = nullptr;
  PC pc = nullptr;
  Vec x = nullptr, b = nullptr, exact = nullptr;
  PetscInt iterations = 0;
};

std::string either_way() { return GENERATE("-ksp_type krait ", "-pc_type krait "); }

template <auto multiply>
PetscErrorCode with_inner(Mat shell, Vec x, Vec y) {
  Mat inner = nullptr;
  MatShellGetContext(shell, static_cast<void*>(&inner));
  return multiply(inner, x, y);
}

Mat shell_of(Mat A) {
  Mat shell = nullptr;
  PetscInt rows = 0;
  OK(MatGetLocalSize(A, &rows, nullptr));
  OK(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DECIDE, PETSC_DECIDE, A, &shell));
  OK(MatShellSetOperation(shell, MATOP_MULT, reinterpret_cast<void (*)()>(with_inner<MatMult>)));
  OK(MatShellSetOperation(shell, MATOP_MULT_TRANSPOSE, reinterpret_cast<void (*)()>(with_inner<MatMultTranspose>)));
  return shell;
}

}  // namespace

TEST_CASE("Each kind of matrix is solved, and its changes are followed") {
  const std::string way = either_way(), type = GENERATE(MATAIJ, MATBAIJ, MATSBAIJ);
  CAPTURE(way, type);
  Problem problem(grid(type.c_str()), way + "-krait_pc_type gamg -krait_pc_gamg_coarse_eq_limit 20");
  problem.check_solves();
  problem.check_view({"type: krait", "gamg"});
  OK(MatShift(problem.A, 3));
  problem.check_solves();
  OK(MatSetOption(problem.A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  OK(MatSetOption(problem.A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  OK(MatSetValue(problem.A, 0, 2 * n - 1, 0.5, INSERT_VALUES));
  OK(MatAssemblyBegin(problem.A, MAT_FINAL_ASSEMBLY));
  OK(MatAssemblyEnd(problem.A, MAT_FINAL_ASSEMBLY));
  problem.check_solves();
}

TEST_CASE("A new pattern is followed, though PETSc's nonzero state may stay the same") {
  const std::string way = either_way();
  CAPTURE(way);
  Problem problem(grid(MATAIJ), way);
  PetscInt first = 0, end = 0;
  OK(MatGetOwnershipRange(problem.A, &first, &end));
  for (const std::vector<PetscInt>& steps : {std::vector<PetscInt>{0, 1}, {0, 5}, {0, 3, n}}) {
    std::vector<PetscInt> rows, columns;
    std::vector<PetscScalar> values;
    for (PetscInt row = first; row < end; ++row) {
      for (const PetscInt step : steps) {
        rows.push_back(row), columns.push_back(first + (row - first + step) % (end - first));
        values.push_back(step == 0 ? 4 : -1);
      }
    }
    OK(MatSetPreallocationCOO(problem.A, std::ssize(rows), rows.data(), columns.data()));
    OK(MatSetValuesCOO(problem.A, values.data(), INSERT_VALUES));
    problem.check_solves();
  }
  for (int turn = 0; turn < 3; ++turn) {
    OK(MatTranspose(problem.A, MAT_INPLACE_MATRIX, &problem.A));
    problem.check_solves();
  }
}

TEST_CASE("Transposed solves reach Krait") {
  Problem problem(grid(MATAIJ, 2), either_way() + "-krait_pc_type lu");
  problem.check_solves(true);
  CHECK(problem.iterations == 1);
}

TEST_CASE("A nested matrix's blocks are fields, and so are the index sets that a program names") {
  Mat blocks[] = {grid(MATAIJ), nullptr, nullptr, grid(MATBAIJ, 1)}, nest = nullptr;
  OK(MatCreateNest(PETSC_COMM_WORLD, 2, nullptr, 2, nullptr, blocks, &nest));
  Problem nested(
      nest, "-ksp_type krait -krait_pc_type fieldsplit -krait_fieldsplit_0_pc_type lu -krait_fieldsplit_1_pc_type lu");
  nested.check_solves();
  CHECK(nested.iterations == 1);
  OK(MatScale(blocks[3], 2));
  nested.check_solves();
  for (Mat& block : blocks) OK(MatDestroy(&block));

  Problem named(
      grid(MATAIJ),
      either_way() + "-krait_pc_type fieldsplit -krait_fieldsplit_even_pc_type lu -krait_fieldsplit_odd_pc_type lu");
  PetscInt first = 0, end = 0;
  OK(MatGetOwnershipRange(named.A, &first, &end));
  for (const int parity : {0, 1}) {
    IS rows = nullptr;
    OK(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 2, first + parity, 2, &rows));
    OK(PCFieldSplitSetIS(named.pc, parity == 0 ? "even" : "odd", rows));
    OK(ISDestroy(&rows));
  }
  named.check_solves();
  CHECK(named.iterations == 1);
}

TEST_CASE("A nest follows the matrix behind an implicit transpose") {
  Mat inner = grid(MATAIJ, 1), blocks[] = {grid(MATAIJ), nullptr, nullptr, nullptr}, nest = nullptr;
  OK(MatCreateTranspose(inner, &blocks[3]));
  OK(MatCreateNest(PETSC_COMM_WORLD, 2, nullptr, 2, nullptr, blocks, &nest));
  Problem problem(nest, "-ksp_type krait");
  problem.check_solves();
  OK(MatShift(inner, 2));
  problem.check_solves();
  for (Mat* mat : {&inner, &blocks[0], &blocks[3]}) OK(MatDestroy(mat));
}

TEST_CASE("Options are read by KSPSetFromOptions, and hold when the program clears them") {
  Problem problem(grid(MATAIJ), either_way());
  const char* prefix = nullptr;
  OK(KSPGetOptionsPrefix(problem.ksp, &prefix));
  const std::string option = std::string("-") + prefix + "krait_pc_type";
  for (const char* type : {"sor", "pbjacobi"}) {
    OK(PetscOptionsSetValue(nullptr, option.c_str(), type));
    OK(KSPSetFromOptions(problem.ksp));
    OK(PetscOptionsClearValue(nullptr, option.c_str()));
    problem.check_solves();
    problem.check_view({type});
  }
}

TEST_CASE("Krait serves inside PETSc's field splits") {
  Problem problem(
      grid(MATAIJ),
      "-pc_type fieldsplit -fieldsplit_0_pc_type krait -fieldsplit_1_ksp_type krait -fieldsplit_0_krait_pc_type sor");
  problem.check_solves();
  problem.check_view({"Krait's sor", "chosen by Krait"});
}

TEST_CASE("Coordinates give multigrid the rigid-body modes") {
  Problem problem(grid(MATAIJ), "-ksp_type krait -krait_pc_type gamg -krait_pc_mg_levels 2");
  PetscInt first = 0, end = 0;
  OK(MatGetOwnershipRange(problem.A, &first, &end));
  std::vector<PetscReal> points(end - first, 1);
  OK(PCSetCoordinates(problem.pc, 2, (end - first) / 2, points.data()));
  check_mentions(problem.error(), {"Krait", "a combination of those before it"});  // All nodes are in one place.
}

TEST_CASE("Tolerances, guesses, monitors and stopping tests behave as with PETSc's methods") {
  Problem problem(grid(MATAIJ), "-ksp_type krait -krait_pc_type jacobi");
  std::vector<PetscReal> norms;
  const auto note = [](KSP, PetscInt, PetscReal norm, void* to) {
    return static_cast<std::vector<PetscReal>*>(to)->push_back(norm), PetscErrorCode{};
  };
  OK(KSPMonitorSet(problem.ksp, note, &norms, nullptr));
  OK(KSPSetResidualHistory(problem.ksp, nullptr, PETSC_DECIDE, PETSC_TRUE));
  problem.check_solves();
  const PetscReal* history = nullptr;
  PetscInt count = 0;
  OK(KSPGetResidualHistory(problem.ksp, &history, &count));
  CHECK(count == problem.iterations + 1);
  CHECK(norms == std::vector(history, history + count));

  OK(KSPSetInitialGuessNonzero(problem.ksp, PETSC_TRUE));
  CHECK((problem.solve() == KSP_CONVERGED_RTOL && problem.iterations == 0));
  OK(KSPSetInitialGuessNonzero(problem.ksp, PETSC_FALSE));
  OK(KSPSetTolerances(problem.ksp, 1e-12, 1e-2, PETSC_DEFAULT, PETSC_DEFAULT));
  CHECK(problem.solve() == KSP_CONVERGED_ATOL);
  OK(KSPSetTolerances(problem.ksp, 1e-12, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  problem.check_solves();
  OK(KSPSetTolerances(problem.ksp, 1e-12, 0, PETSC_DEFAULT, 3));
  CHECK((problem.solve() == KSP_DIVERGED_ITS && problem.iterations == 3));
  OK(KSPSetConvergenceTest(problem.ksp, KSPConvergedSkip, nullptr, nullptr));
  CHECK((problem.solve() == KSP_CONVERGED_ITS && problem.iterations == 3));
}

TEST_CASE("A matrix-free operator needs an assembled matrix to precondition with") {
  const std::string way = either_way();
  Mat P = grid(MATAIJ, 1);
  {
    Problem problem(shell_of(P), way);
    OK(KSPSetOperators(problem.ksp, problem.A, P));
    for (const bool is_transposed : {false, true, false}) problem.check_solves(is_transposed);
    check_mentions(Problem(shell_of(P), way).error(), {"type shell has no entries"});
  }
  OK(MatDestroy(&P));
}

TEST_CASE("A shell's null space is followed") {
  Mat P = grid(MATAIJ);
  {
    Problem problem(shell_of(P), "-ksp_type krait");
    OK(KSPSetOperators(problem.ksp, problem.A, P));
    MatNullSpace constants = nullptr;
    OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, &constants));
    OK(MatSetNullSpace(problem.A, constants));
    OK(MatNullSpaceDestroy(&constants));
    OK(KSPSetUp(problem.ksp));
    OK(MatSetNullSpace(problem.A, nullptr));
    problem.check_solves();
  }
  OK(MatDestroy(&P));
}

TEST_CASE("A failure is a reason, or on request an error with the explanation") {
  const std::string options = either_way() + "-krait_pc_type sor ";
  CHECK(Problem(grid(MATAIJ, 0, 0), options).solve() == KSP_DIVERGED_PC_FAILED);
  check_mentions(Problem(grid(MATAIJ, 0, 0), options + "-ksp_error_if_not_converged").error(), {"Krait", "row 0"});
  check_mentions(Problem(grid(MATAIJ), options + "-krait_pc_type hypre").error(), {"-pc_type gamg"});
}

int main(int argc, char** argv) {
  PetscCall(PetscInitializeNoArguments());
  const int status = test::run_catch(argc, argv);
  PetscCall(PetscFinalize());
  return status;
}
