// What Krait chooses where no method is named, and how it falls back.
#include <complex>

#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

// The method and the preconditioner, before any solve.
std::string choice_for(const Sparse& A, const std::string& options = "") {
  krait::Solver solver(distribute(A), options);
  return solver.ksp_type() + " " + solver.pc_type();
}

// A wave equation: it looks definite, and is far from it.
Sparse waves(Index n) {
  Sparse A = neumann(n);
  for (Index i = 0; i < A.rows; ++i) A(i, i) = 1.3;
  return A;
}

// Its eigenvalues ring the origin, so no polynomial of a degree below n helps.
Sparse ring(Index n) {
  Sparse A{n, n, {}};
  for (Index i = 0; i < n; ++i) A(i, (i + 1) % n) = 1 + double(i % 3);
  return A;
}

// |b - A x| / |b| for b = A 1, from the matrix's rows on the host.
template <class T>
double residual_for_ones(const krait::CsrMatrix<T>& A, const krait::Vector<T>& x) {
  const krait::HostRows<T> rows = A.read_rows();
  const std::vector<T> solution = x.local_values();
  double residual = 0, size = 0;
  for (Index i = 0; i < A.rows(); ++i) {
    std::complex<long double> b = 0, Ax = 0;
    for (Index k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k) {
      b += rows.values[k];
      Ax += std::complex<long double>(rows.values[k]) * std::complex<long double>(solution[rows.columns[k]]);
    }
    residual = std::hypot(residual, double(std::abs(b - Ax)));
    size = std::hypot(size, double(std::abs(b)));
  }
  return residual / size;
}

template <class T>
void check_solved(const std::string& name, const std::string& options) {
  if constexpr (krait::has_scalar<T>) {
    CAPTURE(name, options);
    const auto A = krait::read_matrix<T>(context(), reference_path("matrices/" + name + ".mtx.gz"));
    auto x = A.right_vector(), b = A.left_vector();
    x.fill(1);
    A.apply(x, b);
    const krait::Result result = krait::Solver(A, options + " -ksp_rtol 1e-7").solve(b, x);
    CHECK(result.converged());
    CHECK((context().ranks() == 1 ? residual_for_ones(A, x) : result.relative_residual()) < 1.01e-7);
  }
}

}  // namespace

TEST_CASE("The first choice follows from the matrix") {
  CHECK(choice_for(tridiagonal(9, -1, 3, -1)) == "cg jacobi");
  CHECK(choice_for(tridiagonal(9, -2, 3, 0.5)) == "gmres jacobi");
  CHECK(choice_for(tridiagonal(9)) == "cg gamg");
  CHECK(choice_for(tridiagonal(9, -1.5, 2, -0.5)) == "gmres gamg");
  CHECK(choice_for(tridiagonal(9, 3, 1, -2)) == "gmres lu");
  CHECK(choice_for(saddle_point(4)) == "gmres lu");
  CHECK(choice_for(ring(9), "-ksp_auto_direct false") == (context().ranks() == 1 ? "gmres ilut" : "gmres asm"));
}

TEST_CASE("What is named decides the other half") {
  CHECK(choice_for(tridiagonal(9), "-pc_type icc") == "cg icc");
  CHECK(choice_for(tridiagonal(9), "-pc_type sor -pc_sor_forward") == "gmres sor");
  CHECK(choice_for(saddle_point(4), "-pc_type none") == "minres none");
  CHECK(choice_for(saddle_point(4), "-ksp_type minres") == "minres jacobi");
  CHECK(choice_for(tridiagonal(9), "-ksp_type bcgs") == "bcgs gamg");
  CHECK(choice_for(tridiagonal(9), "-ksp_type preonly") == "preonly lu");
  CHECK(choice_for(tridiagonal(9), "-ksp_type lsqr") == "lsqr none");
}

TEST_CASE("Krait falls back, tells what it tried, and starts the next solve with what worked") {
  const Sparse A = waves(40);
  const Matrix matrix = distribute(A);
  const Values b = random_values(A.rows);
  const Vector rhs = distribute(b, matrix.row_layout());
  Vector x = matrix.right_vector();
  krait::Solver solver(matrix, "-ksp_rtol 1e-9");
  CHECK(solver.pc_type() == "gamg");
  const krait::Result first = solver.solve(rhs, x);
  CHECK(first.converged());
  CHECK(distance(times(A, gather(x)), b) < 1e-9 * norm(b));
  REQUIRE(first.attempts().size() >= 1);
  check_mentions(first.attempts()[0].options, {"-pc_type gamg"});
  check_mentions(first.options(), {"-pc_type lu"});
  check_mentions(solver.view(), {"tried before", "type: lu"});

  const krait::Result second = solver.solve(rhs, x);
  CHECK(second.attempts().empty());
  CHECK(second.options() == first.options());
}

TEST_CASE("The reported options repeat the solve") {
  for (const Sparse& A : {grid(9), tridiagonal(200), waves(12), saddle_point(6), grid(9, 40)}) {
    for (const std::string more : {"", " -ksp_auto_direct false"}) {
      const Values b = times(A, random_values(A.rows));
      const krait::Result chosen = solve(A, b, "-ksp_rtol 1e-8" + more).result;
      CAPTURE(A.rows, chosen.options());
      const krait::Result named = solve(A, b, "-ksp_rtol 1e-8 " + chosen.options()).result;
      CHECK(named.true_residual_met());
      CHECK(named.options() == chosen.options());
      if (chosen.attempts().empty()) CHECK(named.residual_history() == chosen.residual_history());
    }
  }
}

TEST_CASE("-ksp_max_it bounds each candidate, and the best x is kept") {
  const Sparse A = waves(40);
  const Solved solved = solve(A, random_values(A.rows), "-ksp_rtol 1e-13 -ksp_max_it 1 -ksp_auto_direct false");
  REQUIRE(solved.result.attempts().size() >= 2);
  double best = 1;
  for (const krait::Attempt& attempt : solved.result.attempts()) {
    CHECK(attempt.iterations <= 1);
    CHECK(attempt.options.find("-pc_type lu") == std::string::npos);
    CHECK(attempt.relative_residual <= best);
    best = attempt.relative_residual;
  }
  CHECK(solved.result.relative_residual() <= best);
  CHECK(near(solved.result.relative_residual(), solved.relative_residual, 1e-2));
}

TEST_CASE("A cheap method that is on course is not dropped for a costly factorisation", "[long]") {
  Sparse A = grid(110);
  for (Index i = 0; i < A.rows; ++i) A(i, i) = 3.9;
  const Values noise = random_values(4 * A.rows);
  for (Index k = 0; k < std::ssize(noise); ++k) {
    const Index i = k / 4, j = Index((noise[k] + 1) * 0.5 * double(A.rows));
    if (i != j) A(i, j) -= 1e-6, A(j, i) -= 1e-6;
  }
  const Solved solved = solve(A, random_values(A.rows), "-ksp_rtol 1e-6");
  CHECK(solved.relative_residual <= 1e-6);
  CHECK(solved.result.iterations() > 1000);
  check_mentions(solved.result.options(), {"minres", "-pc_type jacobi"});
}

TEST_CASE("Waves get no multigrid, and a cheap method only for as long as their factors would take", "[long]") {
  Sparse A = neumann(150);
  for (Index i = 0; i < A.rows; ++i) A(i, i) -= 0.7;
  const Values b = random_values(A.rows);
  const krait::Result result = solve(A, b, "-ksp_rtol 1e-8").result;
  CHECK(result.converged());
  REQUIRE_FALSE(result.attempts().empty());
  for (const krait::Attempt& attempt : result.attempts()) check_mentions(attempt.options, {"-pc_type jacobi"});
  if (context().backend() == "cuda") {
    // A GPU iterates far faster, while the host would still have to order the matrix.
    check_mentions(result.options(), {"minres", "-pc_type jacobi"});
  } else {
    check_mentions(result.options(), {"-pc_type lu"});
    check_mentions(result.attempts().back().remark, {"not on course"});
  }
  CHECK(solve(A, b, "-ksp_rtol 1e-8").result.attempts().back().iterations == result.attempts().back().iterations);
}

TEST_CASE("One hard step does not slow the later ones, and many hard ones seldom try the first candidate") {
  Matrix A = distribute(grid(40));
  const Values easy = own_rows(grid(40), A.row_layout()).values, hard = own_rows(waves(40), A.row_layout()).values;
  const Vector b = distribute(random_values(1600), A.row_layout());
  Vector x = A.right_vector();
  krait::Solver solver(A, "-ksp_rtol 1e-9");
  const auto step = [&](const Values& values) {
    A.set_values(values);
    krait::Result result = solver.solve(b, x);
    CHECK(result.converged());
    return result;
  };
  const std::string usual = step(easy).options();
  check_mentions(step(hard).options(), {"-pc_type lu"});
  CHECK(step(easy).options() == usual);
  int fallbacks = 0;
  for (int k = 0; k < 16; ++k) fallbacks += step(hard).attempts().empty() ? 0 : 1;
  CHECK(fallbacks <= 5);
}

TEST_CASE("A long set-up ends at the time limit", "[long]") {
  Sparse A = ring(20000);
  const Values columns = random_values(6 * A.rows);
  for (Index k = 0; k < std::ssize(columns); ++k) A(k / 6, Index((columns[k] + 1) * 10000)) += 0.9;
  const Matrix matrix = distribute(A);
  const Vector b = distribute(random_values(A.rows), matrix.row_layout());
  Vector x = matrix.right_vector();
  krait::Solver solver(matrix, "-pc_type ilut -pc_factor_max_fill 1000 -pc_factor_drop 0 -ksp_max_seconds 0.01");
  const krait::Result result = solver.solve(b, x);
  CHECK(result.reason() == Reason::diverged_its);
  check_mentions(result.explanation(), {"-ksp_max_seconds", "-pc_type ilut ran out of time"});
}

TEST_CASE("When every candidate fails, Krait says so, and x is no worse than it was", "[hard]") {
  Sparse A = tridiagonal(30, 3, 1, -2);
  for (Index j = 0; j < 30; ++j) A(7, j) = A(20, j);
  Values b(30, 1);
  b[7] = 2;
  const Solved solved = solve(A, b, "");
  CHECK_FALSE(solved.result.converged());
  CHECK(solved.relative_residual <= 1);
  check_mentions(solved.result.explanation(), {"None of the", "singular", "-ksp_type lsqr"});
}

TEST_CASE("MINRES takes over from CG where a definite preconditioner meets an indefinite matrix") {
  const krait::Result result = solve(waves(12), random_values(144), "-pc_type jacobi").result;
  CHECK(result.converged());
  check_mentions(result.options(), {"-ksp_type minres"});
}

TEST_CASE("A singular system with a solution is solved, with a modest x", "[hard]") {
  for (const double weight : {0.0, 0.37}) {
    Sparse A = tridiagonal(60, 3, 0.01, -2);
    for (Index j = 0; j < 60; ++j) {
      const double mix = weight * (A(3, j) + A(40, j));
      mix == 0 ? void(A.entries.erase({20, j})) : void(A(20, j) = mix);
    }
    std::erase_if(A.entries, [](const auto& entry) { return entry.second == 0; });
    const Solved solved = solve(A, times(A, random_values(60)), "-ksp_rtol 1e-9");
    CHECK(solved.relative_residual < 1e-9);
  }
}

TEST_CASE("With preonly named, Krait's choice of a preconditioner must still meet the tolerance") {
  const std::string options = "-ksp_type preonly -ksp_auto_direct 0 -ksp_rtol 1e-9";
  CHECK(solve(tridiagonal(900), random_values(900), options).relative_residual <= 1e-9);
  const Solved solved = solve(tridiagonal(900), random_values(900), options + " -ksp_max_it 1 -ksp_rtol 0");
  CHECK_FALSE(solved.result.converged());
  CHECK_FALSE(solved.result.explanation().empty());
}

TEST_CASE("The reported options hold those of inner solvers") {
  check_mentions(solve(grid(9), random_values(81), "-pc_type gamg -mg_levels_pc_type sor -mg_levels_pc_sor_forward")
                     .result.options(),
                 {"-mg_levels_pc_type sor", "-mg_levels_pc_sor_forward"});
}

TEST_CASE("A saddle point gets no block preconditioner if one unknown is in every constraint") {
  constexpr Index n = 70, unknowns = n * n;
  Sparse A = saddle_point(n);
  check_mentions(choice_for(A), {"fieldsplit"});
  for (Index row = unknowns; row < A.rows; ++row) A(row, 0) = A(0, row) = 0.5;
  CHECK(choice_for(A).find("fieldsplit") == std::string::npos);
  CHECK(solve(A, random_values(A.rows), "-ksp_rtol 1e-8").relative_residual <= 1e-8);
}

TEST_CASE("A named preconditioner is never replaced") {
  const Solved solved = solve(ring(100), random_values(100), "-pc_type none -ksp_max_it 300");
  CHECK(solved.result.reason() == Reason::diverged_its);
  CHECK(solved.result.attempts().empty());
  check_mentions(solved.result.explanation(), {"stagnat", "-pc_type"});
}

TEST_CASE("A time limit ends the whole fallback") {
  const Solved solved = solve(waves(40), random_values(1600), "-ksp_max_seconds 0 -ksp_rtol 1e-11");
  CHECK_FALSE(solved.result.converged());
  CHECK(solved.result.attempts().empty());
  check_mentions(solved.result.explanation(), {"-ksp_max_seconds"});
}

TEST_CASE("Every application matrix is solved with no method named", "[reference]") {
  const auto matrices = reference_table("matrices/index.tsv");
  CHECK(matrices.size() >= 41);
  for (const auto& matrix : matrices) {
    const std::string& name = matrix.at("name");
    if (matrix.at("field") == "complex") {
      check_solved<std::complex<double>>(name, "");
    } else {
      check_solved<double>(name, "");
      if (context().ranks() == 1) check_solved<double>(name, "-ksp_auto_direct false -ksp_max_it 2000");
    }
  }
}
