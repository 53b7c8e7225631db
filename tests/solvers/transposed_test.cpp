// Solves with A^T and A^H, and submatrices.
#include <complex>

#include "exec/runtime.hpp"
#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

Sparse flipped(const Sparse& A) {
  Sparse B{A.columns, A.rows, {}};
  for (const auto& [place, value] : A.entries) B(place.second, place.first) = value;
  return B;
}

// Returns the iterations.
int check_transposed(krait::Solver<double>& solver, const Sparse& A, const Matrix& matrix) {
  const Values expected = random_values(A.rows);
  Vector x = matrix.left_vector();
  const krait::Result result =
      solver.solve_transpose(distribute(times(flipped(A), expected), matrix.column_layout()), x);
  CAPTURE(result.explanation());
  CHECK(result.converged());
  CHECK(distance(gather(x), expected) < 1e-6);
  return result.iterations();
}

}  // namespace

TEST_CASE("A transposed solve works with every preconditioner, and follows the matrix", "[transposed]") {
  for (const std::string type :
       {"none", "jacobi", "pbjacobi", "gamg", "sor", "bjacobi", "asm", "lu", "svd", "fieldsplit"}) {
    CAPTURE(type);
    const std::string options = "-ksp_rtol 1e-11 -pc_type " + type;
    Sparse A = grid(14, 1);
    Matrix matrix = fit_for(options, distribute(A));
    krait::Solver solver(matrix, options);
    check_transposed(solver, A, matrix);
    matrix.shift(2);
    for (Index i = 0; i < A.rows; ++i) A(i, i) += 2;
    check_transposed(solver, A, matrix);
  }
}

TEST_CASE("A transposed solve reuses factors and multigrid's levels", "[transposed]") {
  const auto [type, side, most] =
      GENERATE(table<std::string, Index, int>({{"lu", 12, 1}, {"lu", 50, 1}, {"gamg", 50, 25}}));
  const bool has_identity_rows = GENERATE(false, true);
  CAPTURE(type, side, has_identity_rows);
  const krait::Context where = new_context("-log_view");
  krait::detail::Runtime& runtime = krait::detail::runtime(where);
  runtime.is_users = false;  // No report at the end.
  const Sparse A = has_identity_rows ? with_identity_rows(plate(side), true).A : grid(side, 1);
  const Matrix matrix = distribute(A, where);
  krait::Solver solver(matrix, "-ksp_rtol 1e-11 -pc_type " + type);
  solver.set_up();
  const auto count = [&](std::string_view event) {
    return runtime.log->tallies().contains(event) ? runtime.log->tallies().at(event).calls : 0;
  };
  const auto set_ups = count("PCSetUp"), products = count("MGGalerkin");
  CHECK(check_transposed(solver, A, matrix) <= most);
  CHECK(count("MGGalerkin") == products);
  if (type == "lu") CHECK(count("PCSetUp") == set_ups);
  if (type == "gamg" && !runtime.group) CHECK(products > 0);
}

TEST_CASE("A Preconditioner's transpose is the adjoint of its apply") {
  const std::string type = GENERATE("jacobi", "gamg", "lu", "bjacobi");
  const Matrix A = distribute(GENERATE(grid(20, 1), with_identity_rows(plate(20), true).A));
  const krait::Preconditioner<double> M(A, "-pc_type " + type);
  const Vector u = distribute(random_values(A.rows(), 1), A.row_layout()),
               v = distribute(random_values(A.rows(), 2), A.row_layout());
  Vector Mu = A.right_vector(), Mtv = A.right_vector();
  M.apply(u, Mu), M.apply_transpose(v, Mtv);
  CAPTURE(type);
  // Each multigrid estimates its smoothers' damping by itself.
  CHECK(std::abs(v.dot(Mu) - u.dot(Mtv)) < (type == "gamg" ? 1e-2 : 1e-10) * v.norm() * Mu.norm());
}

TEST_CASE("A Preconditioner's transpose has the matrix's fields", "[transposed]") {
  Matrix A = distribute(grid(12, 1));
  std::vector<Index> halves[2];
  for (Index i = 0; i < A.row_layout().local_size(); ++i) halves[i % 2].push_back(A.row_layout().first() + i);
  A.set_fields({{"even", halves[0]}, {"odd", halves[1]}});
  const krait::Preconditioner<double> M(A, "-pc_type fieldsplit -pc_fieldsplit_type additive -fieldsplit_pc_type lu");
  const Vector u = distribute(random_values(A.rows(), 1), A.row_layout()),
               v = distribute(random_values(A.rows(), 2), A.row_layout());
  Vector Mu = A.right_vector(), Mtv = A.right_vector();
  M.apply(u, Mu), M.apply_transpose(v, Mtv);
  CHECK(near(v.dot(Mu), u.dot(Mtv)));
}

TEST_CASE("Transposed and adjoint solves differ for a complex matrix, whatever its symmetry", "[transposed]") {
  using Z = std::complex<double>;
  if constexpr (krait::has_scalar<Z>) {
    const Z above = GENERATE(Z(-1, 0.5), Z(-1, -0.5), Z(-0.3, 0.2)), below(-1, 0.5);
    const auto [type, n] =
        GENERATE(table<std::string, Index>({{"jacobi", 30}, {"lu", 30}, {"lu", 2500}, {"gamg", 300}}));
    CAPTURE(above, type, n);
    const krait::Layout rows(context(), n);
    krait::CsrMatrix<Z> A(rows);
    for (Index i = rows.first(); i < rows.first() + rows.local_size(); ++i)
      A.set({i}, {i - 1, i, i + 1 < n ? i + 1 : -1}, {below, 3, above});
    A.assemble();
    krait::Vector<Z> b(rows), x(rows), product(rows);
    b.fill({1, 2});
    krait::Solver solver(A, "-ksp_rtol 1e-11 -pc_type " + type);
    for (const bool is_adjoint : {false, true}) {
      const krait::Result result = is_adjoint ? solver.solve_adjoint(b, x) : solver.solve_transpose(b, x);
      CHECK((result.converged() && (type != "lu" || result.iterations() == 1)));
      for (Z& entry : x.write_on_host()) entry = is_adjoint ? std::conj(entry) : entry;
      A.apply_transpose(x, product);
      for (Z& entry : product.write_on_host()) entry -= Z(1, is_adjoint ? -2 : 2);
      CHECK(product.norm() < 1e-8);
    }
  }
}

TEST_CASE("In single precision, a faint wind is transposed too", "[transposed]") {
  if constexpr (krait::has_scalar<float>) {
    const Index n = 200;
    const float wind = GENERATE(0.F, 5e-5F);
    const krait::Layout rows(context(), n);
    krait::CsrMatrix<float> A(rows);
    for (Index i = rows.first(); i < rows.first() + rows.local_size(); ++i)
      A.set({i}, {i - 1, i, i + 1 < n ? i + 1 : -1}, {-1 - wind, 2, -1 + wind});
    A.assemble();
    REQUIRE(A.properties().symmetric);
    krait::Vector<float> ones(rows), b(rows), x(rows);
    ones.fill(1);
    A.apply_transpose(ones, b);
    CHECK(krait::Solver(A, "-pc_type lu").solve_transpose(b, x).converged());
    x.axpy(-1, ones);
    CHECK(x.norm() < 1e-3 * ones.norm());  // With A in place of its transpose, the error is several times that.
  }
}

TEST_CASE("A transposed solve takes a rectangular matrix, and refuses a function", "[transposed]") {
  const Sparse A = dense({{1, 2, 0}, {0, 3, 4}});
  const Matrix matrix = distribute(A);
  krait::Solver solver(matrix, "-ksp_type lsqr -ksp_rtol 1e-11");
  check_transposed(solver, A, matrix);
  Vector x = matrix.left_vector();
  const krait::Operator<double> shell(x.layout(), [](const Vector& in, Vector& out) { out.copy_from(in); });
  check_mentions(error_of([&] { (void)krait::Solver(shell).solve_adjoint(x.clone(), x); }),
                 {"solve_adjoint", "needs a matrix"});
}

TEST_CASE("A submatrix holds the rows and columns that each rank names, in their order") {
  const Sparse A = grid(5, 1);
  const Matrix matrix = distribute(A);
  const std::vector<Index> rows{24, 3, 8, 3}, columns{8, 2, 19, 24, 3};
  const std::span<const Index> none;
  const Matrix part = matrix.submatrix(is_last_rank() ? rows : none, context().rank() == 0 ? columns : none);
  Sparse expected{4, 5, {}};
  for (Index i = 0; i < 4; ++i) {
    for (Index j = 0; j < 5; ++j) {
      if (A.entries.contains({rows[i], columns[j]})) expected(i, j) = A.entries.at({rows[i], columns[j]});
    }
  }
  CHECK(holds(part, expected));
  check_mentions(error_of([&] { matrix.submatrix({0}, {is_last_rank() ? 25 : 0}); }), {"submatrix", "column 25"});
}
