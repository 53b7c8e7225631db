#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

// The first rows are far heavier than the rest, so Jacobi's norm hardly sees their residual.
Sparse lopsided_rows(double factor = 1e7) {
  Sparse A = grid(8, 2);
  for (auto& [place, value] : A.entries) value *= place.first < 8 ? factor : 1;
  return A;
}

}  // namespace

TEST_CASE("Each norm type monitors its own norm, relative to that of b") {
  Sparse A = grid(4);
  const Values b = random_values(16), guess = random_values(16, 2), Ax = times(A, guess);
  const std::map<std::string, double> powers{{"unpreconditioned", 0}, {"natural", 0.5}, {"preconditioned", 1}};
  for (const auto& [type, power] : powers) {
    CAPTURE(type);
    Values weighted_b(16), weighted_r(16);
    for (Index i = 0; i < 16; ++i) {
      weighted_b[i] = b[i] / std::pow(A(i, i), power);
      weighted_r[i] = (b[i] - Ax[i]) / std::pow(A(i, i), power);
    }
    const Values history =
        solve(A, b, "-ksp_type cg -ksp_rtol 1e-4 -ksp_norm_type " + type, guess).result.residual_history();
    CHECK(near(history.front(), norm(weighted_r)));
    CHECK(history.back() <= 1e-4 * norm(weighted_b));
    CHECK(history.at(history.size() - 2) > 1e-4 * norm(weighted_b));
  }
}

TEST_CASE("The reasons follow PETSc's order") {
  const std::string method = GENERATE("-ksp_type cg", "-ksp_type gmres");
  CAPTURE(method);
  const Sparse A = grid(5);
  const Values b = random_values(25);
  const auto run = [&](const std::string& options, const Values& guess = {}) {
    return solve(A, b, method + " -pc_type jacobi " + options, guess).result;
  };
  const krait::Result plain = run("");
  CHECK(plain.reason() == Reason::converged_rtol);
  CHECK(run("-ksp_atol 1e-3").reason() == Reason::converged_atol);
  CHECK(run("-ksp_atol 1e3").iterations() == 0);
  CHECK(run("-ksp_atol 1e3 -ksp_min_it 4").iterations() == 4);
  CHECK(run(fmt::format("-ksp_max_it {}", plain.iterations())).reason() == Reason::converged_rtol);
  CHECK(run(fmt::format("-ksp_max_it {}", plain.iterations() - 1)).reason() == Reason::diverged_its);
  CHECK(run("-ksp_max_it 0").reason() == Reason::diverged_its);
  const krait::Result far_off = run("", Values(25, 1e6));
  CHECK(far_off.reason() == Reason::diverged_dtol);
  check_mentions(far_off.explanation(), {"guess", "-ksp_divtol"});
  CHECK(run("-ksp_divtol -1", Values(25, 1e6)).reason() == Reason::diverged_dtol);
  CHECK(run("-ksp_divtol -1").converged());
  check_mentions(error_of([&] { (void)run("-ksp_divtol 0.5"); }), {"-ksp_divtol", "at least 1"});
  CHECK(run("-ksp_divtol 1e9", Values(25, 1e6)).converged());
}

TEST_CASE("A named method goes on if its norm is met while the true residual is far off") {
  const Sparse A = lopsided_rows();
  const Values b = random_values(64);
  const Solved petsc = solve(A, b, "-ksp_type gmres -pc_type jacobi -ksp_convergence_test petsc");
  CHECK(petsc.result.converged());
  CHECK(petsc.relative_residual > 1e-2);
  CHECK_FALSE(petsc.result.true_residual_met());
  check_mentions(petsc.result.explanation(), {"preconditioned norm", "-ksp_convergence_test default"});

  const Solved named = solve(A, b, "-ksp_type gmres -pc_type jacobi");
  CHECK(named.result.converged());
  CHECK(named.result.iterations() > petsc.result.iterations());
  CHECK(named.relative_residual <= 1e-5);
  CHECK(std::ssize(named.result.residual_history()) == named.result.iterations() + 1);
}

TEST_CASE("A named method may miss the tolerance by ten times, unless the test is strict") {
  const Sparse A = lopsided_rows(20);
  const Values b = random_values(64);
  int misses = 0;
  for (const double rtol : {1e-3, 1e-4, 1e-5, 1e-6, 1e-7}) {
    const std::string method = fmt::format("-ksp_type gmres -pc_type jacobi -ksp_rtol {} -ksp_convergence_test ", rtol);
    const Solved usual = solve(A, b, method + "default");
    CHECK(usual.x == solve(A, b, method + "petsc").x);
    CHECK(usual.result.explanation().empty());
    CHECK(solve(A, b, method + "strict").relative_residual <= rtol);
    misses += usual.relative_residual > rtol ? 1 : 0;
  }
  CHECK(misses > 0);
}

TEST_CASE("The default absolute tolerance does not end a solve in small units") {
  const std::string options = GENERATE("", "-ksp_type cg -pc_type jacobi");
  const Values tiny(20, 1e-60);
  CHECK(solve(tridiagonal(20), tiny, options).relative_residual <= 1e-5);
  const krait::Result named = solve(tridiagonal(20), tiny, options + " -ksp_atol 1e-50").result;
  CHECK(named.reason() == Reason::converged_atol);
  CHECK(named.iterations() == 0);
}

TEST_CASE("Krait's own choice fails when rounding keeps the true residual above the tolerance") {
  const Solved solved = solve(tridiagonal(20), random_values(20), "-ksp_rtol 1e-18");
  CHECK(solved.result.reason() == Reason::diverged_breakdown);
  CHECK(solved.relative_residual < 1e-13);
  check_mentions(solved.result.explanation(), {"rounding", "-ksp_rtol"});
}

TEST_CASE("Krait's own choice rides out a residual that soars on its way down") {
  const Sparse A = dense({{2, -1e5}, {-1e5, 2e10}});
  CHECK(solve(A, {1, 0}, "-pc_type jacobi").relative_residual < 1e-5);
  CHECK(solve(A, {1, 0}, "-pc_type jacobi -ksp_divtol 1e4").result.reason() == Reason::diverged_dtol);
}

TEST_CASE("Explanations tell their causes apart") {
  const auto explanation = [](const Sparse& A, const std::string& options) {
    Values b = random_values(A.rows);
    for (double& entry : b) entry += 0.5;
    return solve(A, b, options).result.explanation();
  };
  const Sparse T = tridiagonal(20);
  check_mentions(explanation(T, "-ksp_min_it 9 -ksp_max_it 5"), {"-ksp_min_it"});
  check_mentions(explanation(T, "-ksp_rtol 1e-17 -ksp_max_it 22"), {"rounding", "-ksp_rtol"});

  Sparse neumann = T;
  neumann(0, 0) = neumann(19, 19) = 1;
  for (const std::string options : {"", "-ksp_type cg", "-ksp_type gmres -ksp_gmres_restart 5 -ksp_max_it 400"}) {
    check_mentions(explanation(neumann, options), {"singular", "inconsistent"});
  }
  CHECK(solve(neumann, Values(20, 1), "").relative_residual <= 1);

  // Unknowns in very different units make |A| |x| huge, though no sum in A x is.
  Sparse units = grid(8);
  for (auto& [place, value] : units.entries)
    value *= (place.first % 2 == 0 ? 1e6 : 1) * (place.second % 2 == 0 ? 1e6 : 1);
  check_mentions(explanation(units, "-ksp_type gmres -pc_type jacobi -ksp_rtol 1e-3 -ksp_convergence_test petsc"),
                 {"preconditioned norm"});
}

TEST_CASE("CG reports an indefinite preconditioner") {
  const Matrix A = distribute(tridiagonal(6));
  krait::Solver solver(A, "-ksp_type cg -ksp_norm_type natural");
  solver.set_preconditioner(distribute(diagonal({1, -1, 1, -1, 1, -1})));
  Vector x = A.right_vector();
  for (const Values& b : {Values(6, 1), random_values(6)}) {
    const krait::Result result = solver.solve(distribute(b, x.layout()), x);
    CHECK(result.reason() == Reason::diverged_indefinite_pc);
    check_mentions(result.explanation(), {"preconditioner is indefinite"});
  }
}

TEST_CASE("A second pass of Gram-Schmidt keeps the basis orthogonal") {
  Values spectrum(40);
  for (int i = 0; i < 40; ++i) spectrum[i] = std::pow(10.0, i / 4.0);
  const auto residual_with = [&](const std::string& options) {
    return solve(diagonal(spectrum), Values(40, 1),
                 "-ksp_type gmres -pc_type none -ksp_rtol 1e-12 -ksp_gmres_restart 40 -ksp_max_it 40 " + options)
        .relative_residual;
  };
  const double one_pass = residual_with("");
  CHECK(residual_with("-ksp_orthogonalization mgs") < one_pass / 100);
  CHECK(residual_with("-ksp_orthogonalization_cgs_refinement_type refine_ifneeded") < one_pass / 100);
  CHECK(residual_with("-ksp_orthogonalization_cgs_refinement_type refine_always") < one_pass / 100);
}

TEST_CASE("A long history is whole", "[long]") {
  const std::string options = GENERATE("-ksp_type cg", "-ksp_type gmres -ksp_gmres_restart 2");
  const Index n = options.ends_with("cg") ? 9000 : 300;
  const Solved solved = solve(tridiagonal(n), Values(n, 1), options + " -pc_type none -ksp_max_it 4400");
  const Values& history = solved.result.residual_history();
  REQUIRE(history.size() == 4401);
  CHECK(std::is_sorted(history.rbegin(), history.rend() - 1));
  CHECK(near(history.back(), solved.result.residual_norm(), 1e-4));
}
