#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Solver;

namespace {

std::string view_of(const Sparse& A, const std::string& options) { return Solver(distribute(A), options).view(); }

}  // namespace

TEST_CASE("With no method named, the matrix decides") {
  check_mentions(view_of(grid(3), ""), {"type: cg", "type: jacobi", "unpreconditioned", "chosen by Krait"});
  check_mentions(view_of(grid(3, 1), ""), {"type: gmres", "right preconditioning", "unpreconditioned"});
  check_mentions(view_of(scaled(grid(3), -1), ""), {"type: cg", "Presolve"});
  check_mentions(view_of(dense({{1, 1}, {1, 0}}), ""), {"type: gmres"});
  check_mentions(view_of(grid(3), "-ksp_pc_side right"), {"type: gmres"});
  check_mentions(view_of(grid(3), "-pc_type none"), {"type: cg", "type: none"});
}

TEST_CASE("A named method has PETSc's defaults, and a side or a norm selects the other") {
  check_mentions(view_of(grid(3), "-ksp_type GMRES -pc_type Jacobi"),
                 {"left preconditioning", "using preconditioned norm", "-ksp_gmres_restart 30", "cgs", "refine_never",
                  "maximum iterations=10000", "relative=1e-05, absolute=1e-50, divergence=10000"});
  check_mentions(view_of(grid(3), "-ksp_type gmres -ksp_pc_side right"), {"using unpreconditioned norm"});
  check_mentions(view_of(grid(3), "-ksp_type gmres -ksp_norm_type unpreconditioned"), {"right preconditioning"});
  check_mentions(view_of(grid(3), "-ksp_type cg"), {"left preconditioning", "using preconditioned norm"});
}

TEST_CASE("Both spellings of the orthogonalisation options work, and the later one wins") {
  const auto view = [](const std::string& options) { return view_of(grid(3), "-ksp_type gmres " + options); };
  check_mentions(view("-ksp_orthogonalization cgs -ksp_gmres_modifiedgramschmidt"), {"-ksp_orthogonalization mgs"});
  check_mentions(view("-ksp_gmres_modifiedgramschmidt -ksp_orthogonalization cgs"), {"-ksp_orthogonalization cgs"});
  check_mentions(view("-ksp_gmres_modifiedgramschmidt false"), {"-ksp_orthogonalization cgs"});
  check_mentions(view("-ksp_gmres_cgs_refinement_type refine_always"), {"type refine_always"});
}

TEST_CASE("Run-time options override what code set before, under the solver's prefix") {
  const Matrix A = distribute(grid(3), new_context("-ksp_type gmres -sys1_ksp_max_it 7 -sys1_pc_type none"));
  Solver plain(A, "-ksp_type cg -ksp_max_it 3");
  Solver prefixed(A, "-ksp_type cg -ksp_max_it 3", "sys1_");
  check_mentions(plain.view(), {"type: gmres", "maximum iterations=3", "type: jacobi"});
  check_mentions(prefixed.view(), {"(sys1_)", "type: cg", "maximum iterations=7", "type: none"});
  CHECK(krait::Preconditioner(A, {}, "sys1_").type() == "none");

  plain.set_options("-ksp_type cg");
  prefixed.set_options("-ksp_max_it 5");
  CHECK(plain.ksp_type() == "cg");
  check_mentions(prefixed.view(), {"maximum iterations=5"});
}

TEST_CASE("Monitors print PETSc's lines, once for each iteration, on rank 0") {
  const std::string method = GENERATE("-ksp_type cg -ksp_norm_type unpreconditioned",
                                      "-ksp_type gmres -ksp_pc_side right -ksp_gmres_restart 3");
  const Sparse A = grid(4);
  const Values b = random_values(16);
  const Solved silent = solve(A, b, method);
  const Values& history = silent.result.residual_history();
  const auto printed = [&](const std::string& options) {
    return printed_by([&] { CHECK(solve(A, b, method + options).x == silent.x); });
  };
  const std::string norms = printed(" -ksp_monitor -ksp_converged_reason");
  const std::vector<std::string> true_residuals = split(printed(" -ksp_monitor_true_residual"), '\n');
  if (context().rank() != 0) {
    CHECK(norms.empty());
    return;
  }
  std::string expected;
  std::array<char, 100> line{};
  for (int at = 0; at < std::ssize(history); ++at) {
    std::snprintf(line.data(), line.size(), "%3d KSP Residual norm %14.12e\n", at, history[at]);
    expected += line.data();
  }
  CHECK(norms ==
        fmt::format("{}  Linear solve converged due to CONVERGED_RTOL iterations {}\n", expected, history.size() - 1));

  REQUIRE(true_residuals.size() == history.size());
  for (std::size_t at = 0; at < history.size(); ++at) {
    check_mentions(true_residuals[at],
                   {fmt::format("{:3} KSP unpreconditioned resid norm {:.12e} true resid norm ", at, history[at]),
                    " ||r(i)||/||b|| "});
    CHECK(near(std::stod(split(true_residuals[at], ' ').back()), history[at] / norm(b), 1e-8));
  }
}

TEST_CASE("A failure can be printed, or thrown") {
  const std::string printed = printed_by(
      [] { solve(grid(4), Values(16, 1), "-pc_type jacobi -ksp_max_it 2 -ksp_converged_reason -ksp_view"); });
  if (context().rank() == 0) {
    check_mentions(printed, {"  Linear solve did not converge due to DIVERGED_ITS iterations 2\n", "KSP Object"});
  }
  check_mentions(
      error_of([] { solve(grid(4), Values(16, 1), "-pc_type jacobi -ksp_max_it 2 -ksp_error_if_not_converged"); }),
      {"DIVERGED_ITS", "limit of 2"});
}

TEST_CASE("-help lists a solver's options under its prefix, once") {
  const Matrix A = distribute(grid(2), new_context("-help"));
  const auto construct = [&] { Solver(A, {}, "flow_").set_up(); };
  const std::string first = printed_by(construct);
  if (context().rank() == 0) check_mentions(first, {"-flow_ksp_rtol X"});
  CHECK(printed_by(construct).empty());
}

TEST_CASE("Misuse is refused on every rank, and the solver stays usable") {
  const Matrix A = distribute(tridiagonal(4));
  check_mentions(error_of([&] { Solver(A, "-ksp_typ cg").set_up(); }), {"-ksp_typ", "nearest is -ksp_type"});
  check_mentions(error_of([&] { Solver(A, "ksp_type cg").set_up(); }), {"'ksp_type'"});
  check_mentions(error_of([] { Solver(distribute(dense({{1, 2}}))).set_up(); }), {"square", "1 x 2"});
  check_mentions(error_of([&] { Solver(krait::Preconditioner(A), "-pc_type jacobi").set_up(); }),
                 {"entries of a matrix"});

  Solver solver(A, "-ksp_type cg");
  Vector x = A.right_vector();
  Vector wrong({context(), 5});
  check_mentions(error_of([&] { (void)solver.solve(wrong, x); }), {"right-hand side", "5", "4"});
  check_mentions(error_of([&] { (void)solver.solve(x, wrong); }), {"solution", "5", "4"});
  check_mentions(error_of([&] { (void)solver.solve(x, x); }), {"same vector"});
  check_mentions(error_of([&] { solver.set_options("-ksp_pc_side right"); }), {"cg", "right"});
  check_mentions(error_of([&] { solver.set_preconditioner(distribute(tridiagonal(5))); }), {"sizes disagree"});
  CHECK(solver.solve(distribute({1, 0, 0, 1}, x.layout()), x).converged());
  CHECK(distance(gather(x), Values(4, 1)) < 1e-14);
}

TEST_CASE("A solver notices that its matrix dropped its private copy") {
  const Matrix A = distribute(grid(4));
  const Vector b = distribute(random_values(16), A.row_layout());
  Vector x = A.right_vector();
  Solver solver(A);
  const Values history = solver.solve(b, x).residual_history();
  A.drop_caches();
  CHECK(solver.solve(b, x).residual_history() == history);
}

TEST_CASE("Any operator can be solved with") {
  const krait::Preconditioner inverse(distribute(diagonal({2, 4, 8})));
  Vector x = inverse.right_vector();
  CHECK(Solver(inverse).solve(distribute({1, 1, 1}, x.layout()), x).converged());
  CHECK(distance(gather(x), {2, 4, 8}) < 1e-13);
}

TEST_CASE("A Solver names an option that belongs to the Context") {
  const auto A = krait::gallery<double>(context(), "poisson:2").matrix;
  check_mentions(error_of([&] { krait::Solver(A, "-mat_partitioning_type nonzeros"); }), {"is the Context's"});
}

TEST_CASE("The constant null space can also be declared after a Solver is made") {
  const auto A = krait::gallery<double>(context(), "poisson:2").matrix;
  krait::Solver solver(A);
  CHECK(!A.null_space());
  solver.set_options("-ksp_constant_null_space");
  CHECK(A.null_space());
}
