#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

const std::string exact = "-pc_type fieldsplit -fieldsplit_pc_type lu ";

Matrix with_blocks(const Sparse& A, int block_size) {
  const krait::Layout layout(context(), A.rows, block_size);
  return distribute(A, layout, layout);
}

}  // namespace

TEST_CASE("Additive and multiplicative splits are block Jacobi and block Gauss-Seidel") {
  const Sparse A = grid(6, 2);
  const auto part = [&](const auto& holds) {
    return part_of(A, [&](Index i, Index j) { return holds(i % 3, j % 3); });
  };
  const Dense D = part(std::equal_to()), lower = inverse(part(std::greater_equal()));
  const Matrix matrix = with_blocks(A, 3);
  CHECK(difference(preconditioner_of(matrix, exact + "-pc_fieldsplit_type additive"), inverse(D)) < 1e-13);
  CHECK(difference(preconditioner_of(matrix, exact), lower) < 1e-13);
  CHECK(difference(preconditioner_of(matrix, exact + "-pc_fieldsplit_type symmetric_multiplicative"),
                   inverse(part(std::less_equal())) * D * lower) < 1e-13);
}

TEST_CASE("On its way back, a symmetric split corrects each field from the whole residual") {
  Sparse A = grid(6, 2);
  const Dense I = whole(diagonal(Values(A.rows, 1)));
  Dense M = 0.0 * I;
  for (const Index field : {0, 1, 2, 1, 0}) {
    Dense jacobi = 0.0 * I;
    for (Index i = field; i < A.rows; i += 3) jacobi[i][i] = 1 / A(i, i);
    M = M + jacobi * (I + -1.0 * (whole(A) * M));
  }
  const std::string options =
      "-pc_type fieldsplit -pc_fieldsplit_type symmetric_multiplicative -fieldsplit_pc_type jacobi";
  CHECK(difference(preconditioner_of(with_blocks(A, 3), options), M) < 1e-13);
}

// The counts are those of PETSc 3.18.5.
TEST_CASE("A symmetric split with Jacobi fields takes as many iterations as PETSc's") {
  const auto [method, fields, iterations] =
      GENERATE(table<std::string, int, int>({{"cg", 2, 44}, {"cg", 3, 42}, {"gmres", 2, 53}, {"gmres", 3, 51}}));
  CAPTURE(method, fields);
  Sparse poisson = grid(24);
  for (Index i = 0; i < poisson.rows; ++i) poisson(i, i) = 4;
  const Matrix A = with_blocks(poisson, fields);
  Vector b = A.left_vector(), x = A.right_vector();
  b.fill(1);
  krait::Solver solver(A, "-ksp_type " + method + " -ksp_rtol 1e-8 -pc_type fieldsplit -fieldsplit_pc_type jacobi " +
                              "-pc_fieldsplit_type symmetric_multiplicative");
  CHECK(solver.solve(b, x).iterations() == iterations);
}

TEST_CASE("Fields come from lists of a node's unknowns, or from index sets") {
  const Sparse A = grid(6, 2);
  const Dense expected = inverse(part_of(A, [](Index i, Index j) { return i % 3 == 1 || j % 3 != 1; }));
  CHECK(
      difference(preconditioner_of(with_blocks(A, 3), exact + "-pc_fieldsplit_0_fields 2,0 -pc_fieldsplit_1_fields 1"),
                 expected) < 1e-13);

  const krait::Layout layout = lopsided(A.rows);
  Matrix matrix = distribute(A, layout, layout);
  std::vector<Index> velocities;
  for (Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) {
    if (row % 3 != 1) velocities.push_back(row);
  }
  matrix.set_fields({{"u", velocities}});
  CHECK(difference(preconditioner_of(matrix, exact), expected) < 1e-13);
  check_mentions(krait::Solver(matrix, exact + "-fieldsplit_u_pc_type sor").view(),
                 {"field u, 24 rows", "-fieldsplit_u_pc_type sor", "field 1, 12 rows", "-fieldsplit_1_pc_type lu"});
}

// Murphy, Golub and Wathen, 2000.
TEST_CASE("With exact inner solves, Schur's kinds need one, two or three iterations") {
  const Sparse A = saddle_point(6);
  const Values b = random_values(A.rows);
  for (const auto& [kind, iterations] : {std::pair{"full", 1}, {"upper", 2}, {"lower", 2}, {"diag", 3}}) {
    CAPTURE(kind);
    const Solved solved = solve(A, b,
                                exact + "-pc_fieldsplit_detect_saddle_point -ksp_type fgmres -ksp_rtol 1e-9 " +
                                    "-fieldsplit_1_ksp_rtol 1e-13 -pc_fieldsplit_schur_fact_type " + kind);
    CHECK(solved.result.iterations() == iterations);
    CHECK(solved.relative_residual < 1e-9);
  }
}

TEST_CASE("A saddle point is solved with cheap inner solves, and after new values") {
  const std::string options =
      GENERATE("", "-ksp_type minres -pc_fieldsplit_schur_fact_type diag -fieldsplit_pc_type jacobi",
               "-pc_fieldsplit_schur_precondition self -fieldsplit_1_ksp_rtol 1e-2");
  CAPTURE(options);
  Sparse now = saddle_point(8);
  Matrix A = distribute(now);
  krait::Solver solver(A, "-pc_type fieldsplit -ksp_rtol 1e-10 -ksp_max_it 100 " + options);
  const Values b = random_values(now.rows);
  Vector x = A.right_vector();
  for (int step = 0; step < 2; ++step) {
    CHECK(solver.solve(distribute(b, x.layout()), x).converged());
    CHECK(distance(times(now, gather(x)), b) < 1e-8);
    for (Index i = 0; i < 64; ++i) now(i, i) *= double(1 + i % 4);
    A.set_values(own_rows(now, A.row_layout()).values);
  }
}

TEST_CASE("Fields that cannot work are refused with the reason") {
  const auto refusal = [](const Matrix& A, const std::string& options) {
    return error_of([&] { krait::Solver(A, "-pc_type fieldsplit " + options).set_up(); });
  };
  Matrix A = distribute(grid(6));
  check_mentions(refusal(A, ""), {"needs fields", "set_fields"});
  check_mentions(refusal(A, "-pc_fieldsplit_block_size 5"), {"block_size is 5"});
  check_mentions(refusal(with_blocks(grid(6), 3), "-pc_fieldsplit_type schur"), {"two fields", "3"});
  check_mentions(refusal(with_blocks(grid(6), 3), "-pc_fieldsplit_0_fields 0,3"),
                 {"-pc_fieldsplit_0_fields", "0 to 2"});
  check_mentions(
      error_of([] {
        krait::Preconditioner(distribute(saddle_point(4)), "-pc_type fieldsplit -pc_fieldsplit_type additive").type();
      }),
      {"field 1", "zero", "schur"});

  const std::vector<Index> first{A.row_layout().first()}, outside{is_last_rank() ? 36 : first[0]};
  check_mentions(error_of([&] { A.set_fields({{"u", outside}}); }), {"36"});
  check_mentions(error_of([&] { A.set_fields({{"u", first}, {"p", first}}); }), {"row 0"});
  check_mentions(error_of([&] { A.set_fields({{"a b", first}}); }), {"'a b'"});
}
