// What every method owes, with every preconditioner. ctest runs this on each back end with 1, 2 and 3 ranks.
// Floating-point traps are on.
#include "support/catch.hpp"
#include "support/solvers.hpp"
#include "support/traps.hpp"

using namespace test;

namespace {

Sparse grid_for(const std::string& options, Index n) { return grid(n, needs_symmetry(options) ? 0 : 3); }

// GMRES's own options, in pairs with each other and with the side.
std::vector<std::string> contract_solvers(std::vector<std::string> solvers = all_solvers()) {
  for (const std::string side : {"left", "right"}) {
    for (const char* orthogonalization : {"", " -ksp_orthogonalization mgs", " -ksp_orthogonalization cgs_lagged",
                                          " -ksp_orthogonalization_cgs_refinement_type refine_ifneeded",
                                          " -ksp_orthogonalization_cgs_refinement_type refine_always"}) {
      solvers.push_back("-ksp_type gmres -pc_type jacobi -ksp_gmres_restart 7 -ksp_pc_side " + side +
                        orthogonalization);
    }
  }
  solvers.emplace_back("");
  return solvers;
}

}  // namespace

TEST_CASE_METHOD(Traps, "Every solver solves, and reports its true residual") {
  const std::string options = GENERATE(from_range(contract_solvers(all_pairs())));
  const Sparse A = grid_for(options, 11);
  const Values expected = random_values(A.rows), b = times(A, expected);
  for (const Values& guess : {Values{}, random_values(A.rows, 2)}) {
    CAPTURE(options, guess.size());
    const auto [result, x, residual] = solve(A, b, options + " -ksp_rtol 1e-9", guess);
    CHECK(result.reason() == krait::Reason::converged_rtol);
    CHECK(residual < 5e-9);
    CHECK(distance(x, expected) < 1e-7);
    CHECK(std::abs(result.relative_residual() - residual) < 1e-5 * residual + 1e-15);
    CHECK(near(result.residual_norm(), result.relative_residual() * norm(b)));
    CHECK(result.true_residual_met() == (residual <= 1e-9));
    CHECK(std::ssize(result.residual_history()) == result.iterations() + 1);
    CHECK(result.explanation().empty());
  }
}

TEST_CASE_METHOD(Traps, "Every solver serves new vectors, on any layout, with the same bits each time") {
  const std::string options = GENERATE(from_range(contract_solvers()));
  CAPTURE(options);
  const Sparse A = grid_for(options, 6);
  const krait::Layout layout = lopsided(A.rows);
  krait::Solver solver(fit_for(options, distribute(A, layout, layout)), options);
  const auto run = [&](unsigned seed) {
    const Values b = random_values(A.rows, seed);
    const Vector rhs = distribute(b, layout);
    Vector x(layout);
    const krait::Result result = solver.solve(rhs, x);
    CHECK(distance(times(A, gather(x)), b) < 5e-5 * norm(b));
    CHECK(gather(rhs) == b);
    return std::pair(gather(x), result.residual_history());
  };
  const auto first = run(1);
  run(2);
  CHECK(run(1) == first);
}

TEST_CASE_METHOD(Traps, "Every solver stops at its limit with the iterate whose norm it monitored") {
  const std::string options = GENERATE(from_range(contract_solvers()));
  if (!uses(options, {"none", "jacobi", "pbjacobi"})) return;  // The others are done sooner.
  CAPTURE(options);
  const Sparse A = grid_for(options, 8);
  const Values b = random_values(A.rows);
  const auto [result, x, residual] = solve(A, b, options + " -ksp_rtol 1e-14 -ksp_max_it 9");
  CHECK(result.reason() == krait::Reason::diverged_its);
  CHECK(result.iterations() == 9);
  check_mentions(result.explanation(), {"limit of 9", "-ksp_max_it"});

  // Starting again from x tests the same residual, recomputed.
  const Solved again = solve(A, b, options + " -ksp_rtol 1e-14 -ksp_max_it 0", x);
  CHECK(near(again.result.residual_history().at(0), result.residual_history().back(), 1e-8));
  CHECK(again.x == x);
}

TEST_CASE_METHOD(Traps, "A preconditioner that is applied by itself gives what a fused one does") {
  const std::string options = GENERATE(from_range(contract_solvers()));
  if (!uses(options, {"jacobi"}) || uses(options, {"lsqr"})) return;
  CAPTURE(options);
  Sparse A = grid_for(options, 6);
  Values inverses(A.rows);
  for (Index i = 0; i < A.rows; ++i) inverses[i] = 1 / A(i, i);
  const Values b = random_values(A.rows);
  const Matrix matrix = distribute(A);
  krait::Solver solver(matrix, options);
  solver.set_preconditioner(distribute(diagonal(inverses)));
  Vector x = matrix.right_vector();
  const krait::Result result = solver.solve(distribute(b, x.layout()), x);
  const Solved fused = solve(A, b, options);
  CHECK(distance(result.residual_history(), fused.result.residual_history()) < 1e-13);
  CHECK(distance(gather(x), fused.x) < 1e-13);
}

TEST_CASE_METHOD(Traps, "Every solver works on a problem of many threads and blocks") {
  const std::string method = GENERATE("cg", "gmres", "fcg", "minres");
  const std::string problem = GENERATE("poisson:41", "irregular:32");
  CAPTURE(method, problem);
  const auto [A, b] = krait::gallery<double>(context(), problem);
  krait::Solver solver(
      A, "-pc_type jacobi -ksp_norm_type unpreconditioned -ksp_gmres_restart 35 -ksp_max_it 40 -ksp_type " + method);
  Vector x = A.right_vector();
  const krait::Result result = solver.solve(b, x);
  CHECK(result.iterations() == 40);
  CHECK(result.relative_residual() < 0.2);
  CHECK(near(result.residual_norm(), result.residual_history().back(), 1e-9));
  const Values first = x.local_values();
  CHECK(solver.solve(b, x).residual_history() == result.residual_history());
  CHECK(bool(x.local_values() == first));
}
