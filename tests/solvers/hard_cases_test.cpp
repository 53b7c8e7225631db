// Small inputs of the kinds that have broken other solver libraries.
#include <algorithm>

#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

const std::string gmres = "-pc_type none -ksp_type gmres";
const std::string cg = "-pc_type none -ksp_type cg";

// All, and Krait's own choice, but for those that use one of these types.
std::vector<std::string> solvers(std::initializer_list<std::string_view> but = {}) {
  std::vector<std::string> all = without(but, all_solvers());
  all.emplace_back("");
  return all;
}

// Those that reach the exact solution of a small system.
std::vector<std::string> finite_solvers() { return solvers({"richardson", "chebyshev"}); }

std::vector<std::string> kinds_of_gmres() {
  return {gmres, gmres + " -ksp_pc_side right", gmres + " -ksp_orthogonalization cgs_lagged",
          gmres + " -ksp_gmres_modifiedgramschmidt", gmres + " -ksp_gmres_cgs_refinement_type refine_always"};
}

Sparse hilbert(Index n) {
  Sparse A{n, n, {}};
  for (Index i = 0; i < n * n; ++i) A(i / n, i % n) = 1 / double(Index{i / n + i % n + 1});
  return A;
}

Sparse free_rod(Index n) {
  Sparse A = tridiagonal(n);
  A(0, 0) = A(n - 1, n - 1) = 1;
  return A;
}

}  // namespace

TEST_CASE("A solved system takes no iteration", "[hard]") {
  const std::string options = GENERATE(from_range(solvers()));
  const Sparse A = tridiagonal(5);
  const Values exact{1, 2, 3, 4, 5};
  for (const std::string more : {"", " -ksp_norm_type none", " -ksp_min_it 3", " -ksp_rtol 0 -ksp_atol 0"}) {
    CAPTURE(options, more);
    const Solved guessed = solve(A, times(A, exact), options + more, exact);
    CHECK(guessed.result.converged());
    CHECK(guessed.result.iterations() == 0);
    CHECK(guessed.x == exact);
    const Solved zero = solve(A, Values(5), options + more);
    CHECK(zero.result.converged());
    CHECK(zero.result.true_residual_met());
    CHECK(zero.result.iterations() == 0);
    CHECK(zero.result.relative_residual() == 0);
    CHECK(zero.x == Values(5));
  }
}

TEST_CASE("Iterating past the exact solution gives no NaN", "[hard]") {
  const std::string options = GENERATE(from_range(finite_solvers()));
  for (const std::string more : {" -ksp_norm_type none -ksp_max_it 60", " -ksp_min_it 20"}) {
    CAPTURE(options, more);
    const Solved solved = solve(tridiagonal(3), {0.3, 0.7, 0.1}, options + more);
    CHECK(solved.result.converged());
    CHECK(solved.relative_residual < 1e-14);
  }
}

TEST_CASE("With b = 0, a nonzero guess goes to 0", "[hard]") {
  const std::string options = GENERATE(from_range(solvers()));
  CAPTURE(options);
  const Solved solved = solve(grid(4), Values(16), options + " -ksp_rtol 1e-9", random_values(16));
  CHECK(solved.result.converged());
  CHECK(norm(solved.x) < 1e-7);
  CHECK(solved.result.relative_residual() < 1e-8);
}

TEST_CASE("GMRES finds an invariant space at once", "[hard]") {
  const std::string options = GENERATE(from_range(kinds_of_gmres()));
  CAPTURE(options);
  const Solved solved = solve(diagonal({2, 2, 2}), {1, 0, 0}, options + " -ksp_rtol 0");
  CHECK(solved.result.converged());
  CHECK(solved.result.iterations() == 1);
  CHECK(solved.x == Values{0.5, 0, 0});
  CHECK(distance(solve(dense({{0, 1}, {-1, 0}}), {1, 0}, options).x, {0, 1}) < 1e-15);
}

TEST_CASE("GMRES fails on a singular system, with a modest x", "[hard]") {
  const std::string options = GENERATE(from_range(kinds_of_gmres()));
  const double scale = GENERATE(1.0, 0.3, 7.0, 1e-30, 1e21);
  for (const Sparse& A : {diagonal({1, 0}), diagonal({1, 2, 3, 0, 5}), diagonal({0, 0}), free_rod(10), free_rod(25)}) {
    CAPTURE(options, scale, A.rows);
    Values b(A.rows, 1);
    if (A.rows >= 10) b[0] = 3;
    const Solved solved = solve(scaled(A, scale), b, options);
    CHECK(solved.result.reason() == Reason::diverged_breakdown);
    CHECK(solved.relative_residual <= 1);
    CHECK(norm(solved.x) * scale < 1000);
    check_mentions(solved.result.explanation(), {"singular"});
  }
}

TEST_CASE("GMRES counts iterations across restarts, and keeps an unfinished cycle", "[hard]") {
  const std::string options = GENERATE(from_range(kinds_of_gmres()));
  for (const auto& [restart, limit] : {std::pair{2, 3}, {30, 10}, {2, 4}, {1, 3}}) {
    CAPTURE(options, restart, limit);
    const Solved solved =
        solve(tridiagonal(100), Values(100, 1),
              options + " -ksp_gmres_restart " + std::to_string(restart) + " -ksp_max_it " + std::to_string(limit));
    CHECK(solved.result.reason() == Reason::diverged_its);
    CHECK(solved.result.iterations() == limit);
    CHECK(std::ssize(solved.result.residual_history()) == limit + 1);
    CHECK(near(solved.result.residual_history().back(), 10 * solved.relative_residual));
  }
}

TEST_CASE("A tolerance out of reach is never met in silence", "[hard]") {
  const std::string options = GENERATE(from_range(solvers()));
  CAPTURE(options);
  const auto [result, x, residual] = solve(hilbert(12), Values(12, 1), options + " -ksp_rtol 1e-14 -ksp_max_it 300");
  CHECK(residual > 1e-13);
  CHECK(result.relative_residual() > residual / 30);  // Both are mostly the rounding in A x.
  CHECK_FALSE(result.true_residual_met());
  CHECK_FALSE(result.explanation().empty());
  if (options.empty()) CHECK_FALSE(result.converged());
}

TEST_CASE("With the norm off, the limit is CONVERGED_ITS", "[hard]") {
  const std::string options = GENERATE(from_range(solvers())) + " -ksp_norm_type none -ksp_max_it 1";
  CAPTURE(options);
  const Solved solved = solve(tridiagonal(9), Values(9, 1), options);
  CHECK(solved.result.reason() == Reason::converged_its);
  CHECK(solved.result.iterations() == 1);
  CHECK(solved.result.true_residual_met() == (solved.relative_residual < 1e-5));
  CHECK(solve(diagonal({2, 2}), {1, 0}, options).result.reason() == Reason::converged_its);
}

TEST_CASE("CG says why a matrix does not suit it", "[hard]") {
  const auto failure = [](const Sparse& A, const std::string& options) {
    const Solved solved = solve(A, random_values(A.rows), options + " -ksp_max_it 50");
    CHECK_FALSE(solved.result.converged());
    CHECK(std::isfinite(norm(solved.x)));
    return solved.result;
  };
  check_mentions(failure(tridiagonal(20, -3, 2, 1), cg).explanation(), {"nonsymmetric", "gmres"});
  check_mentions(failure(dense({{0, 1}, {-1, 0}}), cg).explanation(), {"nonsymmetric", "gmres"});
  const krait::Result indefinite = failure(tridiagonal(20, -1, 1, -1), cg);
  CHECK(indefinite.reason() == Reason::diverged_indefinite_mat);
  check_mentions(indefinite.explanation(), {"indefinite", "gmres"});
  Sparse mixed = tridiagonal(20);
  for (Index i = 0; i < 20; i += 2) mixed(i, i) = -2;
  check_mentions(failure(mixed, "-ksp_type cg -pc_type jacobi").explanation(), {"indefinite", "gmres"});

  // As in PETSc, only a change of sign is a failure.
  CHECK(solve(tridiagonal(20, 1, -2, 1), Values(20, 1), "-ksp_type cg").relative_residual < 1e-5);
}

TEST_CASE("The scale of b or of A does not matter", "[hard]") {
  const std::string options = GENERATE(from_range(solvers())) + " -ksp_atol 0";
  if (uses(options, {"richardson"}) && uses(options, {"none"})) return;  // Its damping has the matrix's scale.
  const Sparse A = tridiagonal(4);
  const int iterations = solve(A, {1, 3, 0, 2}, options).result.iterations();
  for (const double scale : {1e-20, 1e-170, 1e170, 1e-300}) {
    CAPTURE(options, scale);
    const Values b{scale, 3 * scale, 0, 2 * scale};
    for (const Solved& solved : {solve(A, b, options), solve(scaled(A, scale), b, options)}) {
      const bool may_overflow = scale == 1e-300 || (uses(options, {"lsqr"}) && !uses(options, {"none"}));  // In A^H A.
      if (may_overflow && !solved.result.converged()) continue;
      CHECK(solved.result.converged());
      CHECK(solved.result.iterations() == iterations);
      CHECK(solved.relative_residual < 1e-5);
      CHECK(solved.result.true_residual_met());
    }
  }
}

TEST_CASE("MINRES records the first norm when its preconditioner overflows", "[hard]") {
  const Sparse A = scaled(tridiagonal(4), 3e-309);
  const krait::Result result = solve(A, {1, 3, 0, 2}, "-ksp_type minres -pc_type jacobi").result;
  CHECK(result.reason() == Reason::diverged_nanorinf);
  CHECK(result.residual_history() == Values{INFINITY});
}

TEST_CASE("A NaN or an infinity stops the solve at once, with its object and row", "[hard]") {
  const std::string options = GENERATE(from_range(solvers()));
  const double bad = GENERATE(NAN, INFINITY);
  CAPTURE(options, bad);
  const auto check_stops = [](const Solved& solved, std::string_view object) {
    CHECK(solved.result.reason() == Reason::diverged_nanorinf);
    CHECK(solved.result.iterations() <= 1);
    CHECK_FALSE(solved.result.true_residual_met());
    check_mentions(solved.result.explanation(), {object, "row 4"});
  };
  Values spoilt(6, 1);
  spoilt[4] = bad;
  check_stops(solve(tridiagonal(6), spoilt, options), "right-hand side");
  check_stops(solve(tridiagonal(6), spoilt, options, Values(6, 1)), "right-hand side");
  check_stops(solve(diagonal({1, 1, 1, 1, 0, 1}), Values(6, 1), options, spoilt), "guess");
  for (const Index column : {0, 4}) {
    Sparse A = tridiagonal(6);
    A(4, column) = bad;
    const Solved solved = solve(A, Values(6, 1), options);
    check_stops(solved, "matrix");
    CHECK(solved.x == Values(6));
    check_stops(solve(A, Values(6), options), "matrix");
  }
}

TEST_CASE("Jacobi takes a zero diagonal entry as 1", "[hard]") {
  const Sparse A = dense({{2, 0, 1}, {0, 4, 1}, {1, 1, 0}});
  const Matrix matrix = distribute(A);
  Vector z = matrix.right_vector();
  krait::Preconditioner(matrix, "-pc_type jacobi").apply(distribute({1, 1, 7}, matrix.row_layout()), z);
  CHECK(gather(z) == Values{0.5, 0.25, 7});
  CHECK(distance(solve(A, {3, 5, 2}, "-pc_type jacobi").x, {1, 1, 1}) < 1e-13);
}

TEST_CASE("Ranks with no rows take part", "[hard][sparse-ranks]") {
  const std::string options = GENERATE(from_range(finite_solvers()));
  CAPTURE(options);
  CHECK(distance(solve(tridiagonal(3), {1, 0, 1}, options).x, {1, 1, 1}) < 1e-14);
  CHECK(distance(solve(tridiagonal(2), {1, 1}, options).x, {1, 1}) < 1e-14);
  CHECK(distance(solve(diagonal({4}), {2}, options).x, {0.5}) < 1e-15);
  CHECK(solve({0, 0, {}}, {}, options).result.converged());
}
