// What sets each Krylov method apart.
#include <fmt/format.h>

#include <complex>
#include <numbers>

#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

Values history(const Sparse& A, const std::string& options) {
  return solve(A, random_values(A.rows), options + " -ksp_rtol 1e-8").result.residual_history();
}

Sparse transposed(const Sparse& A) {
  Sparse T{A.columns, A.rows, {}};
  for (const auto& [place, value] : A.entries) T(place.second, place.first) = value;
  return T;
}

// The first rows of a square matrix.
Sparse wide(Index rows) {
  Sparse A = grid(5, 2);
  A.rows = rows;
  std::erase_if(A.entries, [&](const auto& entry) { return entry.first.first >= rows; });
  return A;
}

}  // namespace

TEST_CASE("Methods that are equal in exact arithmetic have the same history") {
  const std::string preconditioner = GENERATE(" -pc_type jacobi", " -pc_type sor");
  for (const std::string norm_type : {"preconditioned", "unpreconditioned", "natural"}) {
    const std::string common = fmt::format("{} -ksp_norm_type {}", preconditioner, norm_type);
    CAPTURE(common);
    const Values cg = history(grid(8), "-ksp_type cg" + common);
    CHECK(distance(history(grid(8), "-ksp_type pipecg" + common), cg) < 1e-12);
    CHECK(distance(history(grid(8), "-ksp_type fcg" + common), cg) < 1e-12);
    CHECK(distance(history(grid(8), "-ksp_type fcg -ksp_fcg_mmax 2" + common), cg) < 1e-12);
  }
  for (const std::string method : {"gmres", "fgmres"}) {
    const std::string common = fmt::format("-ksp_gmres_restart 5 -ksp_type {}{}", method, preconditioner);
    CHECK(distance(history(grid(8, 2), common + " -ksp_orthogonalization cgs_lagged"), history(grid(8, 2), common)) <
          1e-12);
  }
  CHECK(distance(history(grid(8, 2), "-ksp_type fgmres -ksp_gmres_restart 5" + preconditioner),
                 history(grid(8, 2), "-ksp_type gmres -ksp_gmres_restart 5 -ksp_pc_side right" + preconditioner)) <
        1e-12);
}

TEST_CASE("GMRES on a basis in single precision reaches double's accuracy, in about as many steps") {
  const std::string variant = GENERATE("gmres -pc_type jacobi", "gmres -pc_type jacobi -ksp_pc_side right",
                                       "gmres -pc_type sor -ksp_pc_side right", "fgmres -pc_type sor");
  const std::string orthogonalization =
      GENERATE("cgs", "mgs", "cgs_lagged", "cgs -ksp_gmres_cgs_refinement_type refine_always");
  const double scale = GENERATE(1.0, 1e-100);
  const std::string options = fmt::format(
      "-ksp_rtol 1e-12 -ksp_gmres_restart 12 -ksp_type {} -ksp_orthogonalization {}", variant, orthogonalization);
  CAPTURE(options, scale);
  const Sparse A = scaled(grid(10, 2), scale);
  const Values b = random_values(A.rows);
  const Solved full = solve(A, b, options), mixed = solve(A, b, options + " -ksp_gmres_precision mixed");
  CHECK(mixed.result.converged());
  CHECK(mixed.relative_residual < 2e-12);
  CHECK(mixed.result.iterations() <= full.result.iterations() * 1.3);
  const double exact = full.result.residual_history().at(3), rounded = mixed.result.residual_history().at(3);
  CHECK(rounded != exact);
  CHECK(near(rounded, exact, 1e-5));
}

TEST_CASE("GMRES does not believe a rounded basis that claims to have found the solution", "[hard]") {
  const Solved solved = solve(scaled(diagonal({1, 1, 1}), 3), {0.1, 0.2, 0.7},
                              "-ksp_type gmres -pc_type none -ksp_rtol 1e-14 -ksp_gmres_precision mixed");
  CHECK(solved.result.converged());
  CHECK(solved.relative_residual < 1e-14);
}

TEST_CASE("GMRES on a rounded basis stops at a singular matrix, with the least residual", "[hard]") {
  const std::string orthogonalization = GENERATE("cgs", "mgs");
  const Solved solved =
      solve(diagonal({0, 1, 2}), {0.3, 0.3, 0.3},
            "-ksp_type gmres -pc_type none -ksp_gmres_precision mixed -ksp_orthogonalization " + orthogonalization);
  CHECK(solved.result.reason() == Reason::diverged_breakdown);
  CHECK(solved.result.iterations() < 10);
  CHECK(near(solved.relative_residual, std::sqrt(1.0 / 3), 1e-6));
}

TEST_CASE("MINRES minimises the residual of an indefinite system, as GMRES does") {
  const Sparse A = tridiagonal(16, -1, 0.7, -1);
  const Values expected = history(A, "-ksp_type gmres -pc_type none");
  CHECK(distance(history(A, "-ksp_type minres -pc_type none"), expected) < 1e-10);
  CHECK(distance(history(A, "-ksp_type minres -pc_type none -ksp_norm_type unpreconditioned"), expected) < 1e-10);
}

TEST_CASE("MINRES says why a system does not suit it", "[hard]") {
  const auto explanation = [](const Sparse& A, const std::string& type) {
    return solve(A, random_values(A.rows), "-ksp_type minres -ksp_max_it 60 -pc_type " + type).result.explanation();
  };
  check_mentions(explanation(tridiagonal(20, -3, 2, 1), "none"), {"nonsymmetric", "gmres"});
  Sparse mixed = tridiagonal(20);
  for (Index i = 0; i < 20; i += 2) mixed(i, i) = -2;
  check_mentions(explanation(mixed, "jacobi"), {"preconditioner is indefinite", "-pc_jacobi_abs"});
  CHECK(explanation(mixed, "jacobi -pc_jacobi_abs").empty());
  const Solved singular = solve(diagonal({1, 0, 2}), {1, 1, 1}, "-ksp_type minres -pc_type none");
  CHECK_FALSE(singular.result.converged());
  CHECK(singular.relative_residual <= 1);
}

TEST_CASE("The flexible methods converge with a preconditioner that changes") {
  const std::string method = GENERATE("fgmres", "fcg", "bcgs -ksp_pc_side right");
  CAPTURE(method);
  const Sparse A = grid(8);
  const Matrix matrix = distribute(A);
  krait::Solver solver(matrix, "-ksp_rtol 1e-10 -ksp_max_it 100 -ksp_type " + method);
  unsigned calls = 0;
  solver.set_preconditioner(krait::Operator<double>(matrix.row_layout(), [&](const Vector& r, Vector& z) {
    Values weights = random_values(A.rows, ++calls);
    for (double& weight : weights) weight = 1 + weight / 4;
    z.pointwise_multiply(r, distribute(weights, r.layout()));
  }));
  const Values b = random_values(A.rows);
  Vector x = matrix.right_vector();
  CHECK(solver.solve(distribute(b, x.layout()), x).converged());
  CHECK(distance(times(A, gather(x)), b) < 1e-9 * norm(b));
}

TEST_CASE("BiCGStab stops at a breakdown, with a finite x", "[hard]") {
  const std::string side = GENERATE("left", "right");
  const Solved solved = solve(dense({{0, 1}, {-1, 0}}), {1, 0}, "-ksp_type bcgs -pc_type none -ksp_pc_side " + side);
  CHECK(solved.result.reason() == Reason::diverged_breakdown);
  CHECK(solved.result.iterations() == 0);
  CHECK(solved.x == Values{0, 0});
  check_mentions(solved.result.explanation(), {"gmres"});
}

TEST_CASE("LSQR finds the least-squares solution of a tall system") {
  const std::string type = GENERATE("none", "jacobi", "cholesky", "icc");
  CAPTURE(type);
  const Sparse T = wide(15), A = transposed(T);
  const Values b = random_values(A.rows), expected = times(dense(inverse(whole(T) * whole(A))), times(T, b));
  for (const Values& guess : {Values{}, random_values(A.columns, 2)}) {
    const Solved solved = solve(A, b, "-ksp_type lsqr -ksp_rtol 1e-12 -pc_type " + type, guess);
    CHECK(solved.result.reason() == Reason::converged_rtol_normal_equations);
    CHECK(distance(solved.x, expected) < 1e-10);
    CHECK_FALSE(solved.result.true_residual_met());
    CHECK(near(solved.result.relative_residual(), solved.relative_residual));
    check_mentions(solved.result.explanation(), {"least-squares"});
  }
}

TEST_CASE("LSQR finds the shortest solution of a wide or a singular system") {
  const Sparse A = wide(15), T = transposed(A);
  const Values b = random_values(A.rows), expected = times(T, times(dense(inverse(whole(A) * whole(T))), b));
  const Solved solved = solve(A, b, "-ksp_type lsqr -ksp_rtol 1e-12");
  CHECK(solved.result.true_residual_met());
  CHECK(distance(solved.x, expected) < 1e-10);
  CHECK(distance(solve(diagonal({2, 0, 4}), {2, 1, 2}, "-ksp_type lsqr").x, {1, 0, 0.5}) < 1e-13);
}

TEST_CASE("CG and GMRES estimate the eigenvalues and the condition number") {
  const std::string method = GENERATE("cg", "gmres", "fgmres");
  CAPTURE(method);
  constexpr int n = 12;
  const std::string options = "-pc_type jacobi -ksp_rtol 1e-12 -ksp_type " + method;
  const Sparse A = scaled(tridiagonal(n), 1e30);
  const krait::Result result = solve(A, random_values(n), options + " -ksp_compute_eigenvalues").result;
  const auto eigenvalue = [](int k) { return 1 - std::cos(k * std::numbers::pi / (n + 1)); };
  REQUIRE(result.eigenvalues().size() == n);
  for (int k = 0; k < n; ++k) CHECK(std::abs(result.eigenvalues()[k] - eigenvalue(k + 1)) < 1e-9);
  CHECK(near(result.condition_estimate(), eigenvalue(n) / eigenvalue(1), 1e-8));
  CHECK(solve(A, random_values(n), options).result.eigenvalues().empty());

  const std::string printed = printed_by([&] { solve(A, random_values(n), options + " -ksp_view_eigenvalues"); });
  if (context().rank() == 0) check_mentions(printed, {"0.0290582 + 0i", "max/min 67.8274"});
}

TEST_CASE("GMRES finds complex eigenvalues of a real matrix, and other methods refuse to estimate") {
  const Sparse A = dense({{1, 2}, {-2, 1}});
  const krait::Result result = solve(A, {1, 0}, "-ksp_type gmres -pc_type none -ksp_compute_eigenvalues").result;
  REQUIRE(result.eigenvalues().size() == 2);
  CHECK(std::abs(result.eigenvalues()[0] * result.eigenvalues()[1] - 5.0) < 1e-13);
  CHECK(near(std::abs(result.eigenvalues()[0].imag()), 2));
  check_mentions(error_of([&] {
                   solve(A, {1, 0}, "-ksp_type bcgs -ksp_compute_eigenvalues");
                 }),
                 {"bcgs", "eigenvalues"});
}

TEST_CASE("BiCGStab(l) converges where BiCGStab breaks down") {
  const Values b = random_values(60);
  CHECK_FALSE(solve(tridiagonal(60, 1, 0, -1), b, "-ksp_type bcgs -pc_type none -ksp_max_it 500").result.converged());
  for (const std::string degree : {"2", "4", "8"}) {
    CAPTURE(degree);
    const std::string options = "-ksp_type bcgsl -pc_type none -ksp_rtol 1e-9 -ksp_max_it 200 -ksp_bcgsl_ell ";
    CHECK(solve(tridiagonal(60, 1, 0, -1), b, options + degree).relative_residual < 1e-8);
  }
}

TEST_CASE("CG for complex symmetric matrices ends within as many steps as there are eigenvalues") {
  using Complex = std::complex<double>;
  if constexpr (krait::has_scalar<Complex>) {
    const std::string preconditioner = GENERATE("none", "jacobi -ksp_norm_type unpreconditioned", "jacobi", "sor");
    CAPTURE(preconditioner);
    constexpr Index n = 12;
    krait::CsrMatrix<Complex> A(lopsided(n));
    for (Index i = 0; i < n && is_last_rank(); ++i) {
      A.add(i, i, {1 + 0.1 * double(i), 0.5});
      if (i > 0) A.add(i, i - 1, {-1, 0.2}), A.add(i - 1, i, {-1, 0.2});
    }
    A.assemble();
    auto exact = A.right_vector(), b = A.left_vector(), x = A.right_vector();
    exact.fill({1, 2});
    A.apply(exact, b);
    const std::string options = "-ksp_type cg -ksp_rtol 1e-9 -ksp_max_it 13 -pc_type " + preconditioner;
    check_mentions(krait::Solver(A, options).solve(b, x).explanation(), {"-ksp_cg_type symmetric"});
    CHECK(krait::Solver(A, options + " -ksp_cg_type symmetric").solve(b, x).converged());
    x.axpy(-1, exact);
    CHECK(x.norm() < 1e-7);
  }
}
