// Options as PETSc's users paste them, and what a program can do to a running solve.
#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/shared_folder.hpp"
#include "support/solvers.hpp"

using namespace test;

TEST_CASE("A name of PETSc's that Krait lacks is answered with what to use") {
  const auto [options, advice] =
      GENERATE(table<std::string, std::string>({{"-pc_type hypre", "-pc_type gamg"},
                                                {"-fieldsplit_0_pc_type ML", "-pc_type gamg"},
                                                {"-ksp_type tfqmr", "-ksp_type bcgs"},
                                                {"-sub_mat_mumps_icntl_14 80", "not needed"},
                                                {"-pc_hypre_boomeramg_relax_type_all x", "gamg"},
                                                {"-ksp_cg_single_reduction", "pipecg"},
                                                {"-ksp_rotl 1", "the nearest is -ksp_rtol"}}));
  check_mentions(error_of([&, &options = options] { krait::check_options(options); }), {advice});
}

TEST_CASE("Older spellings mean the same as the newer") {
  const auto [older, newer] = GENERATE(table<std::string, std::string>(
      {{"-pc_gamg_square_graph 0", "-pc_gamg_aggressive_coarsening 0"},
       {"-mg_levels_esteig_ksp_type cg -mg_levels_esteig_ksp_max_it 2", "-mg_levels_ksp_chebyshev_esteig_steps 2"}}));
  const auto history = [](const std::string& options) {
    return solve(grid(30), Values(900, 1), "-pc_type gamg -mg_levels_pc_type jacobi " + options)
        .result.residual_history();
  };
  CHECK(history(older) == history(newer));
  CHECK(history(older) != history(""));
}

TEST_CASE("The tolerance can be relative to the first residual") {
  const std::string method = GENERATE("-pc_type jacobi", "-ksp_type cg -pc_type none");
  const Sparse A = grid(16);
  const Values exact = random_values(A.rows), b = times(A, exact);
  for (const double error : {1e-3, 1e3}) {
    Values guess = random_values(A.rows, 2);
    for (Index i = 0; i < A.rows; ++i) guess[i] = exact[i] + error * guess[i];
    const auto check = [&](const std::string& option, double reference) {
      const Solved solved = solve(A, b, fmt::format("{} -ksp_rtol 1e-5 {}", method, option), guess);
      CAPTURE(method, option, error, solved.relative_residual);
      CHECK(solved.result.converged());
      CHECK((solved.relative_residual < 2e-5 * reference && solved.relative_residual > 1e-6 * reference));
    };
    check("", 1);
    check("-ksp_converged_use_initial_residual_norm", error);
    check("-ksp_converged_use_min_initial_residual_norm", std::min(error, 1.0));
  }
}

TEST_CASE("The short monitor and the report of failures print what PETSc does") {
  const auto output = [](const std::string& options) {
    return printed_by([&] { solve(diagonal({1, 2}), {3, 4}, "-ksp_type cg -pc_type none " + options); });
  };
  const bool prints = context().rank() == 0;
  check_mentions(output("-ksp_monitor_short"),
                 {prints ? "  0 KSP Residual norm 5\n" : "", prints ? "  2 KSP Residual norm < 1.e-11\n" : ""});
  CHECK(output("-ksp_converged_reason ::failed").empty());
  check_mentions(output("-ksp_converged_reason ::failed -ksp_max_it 1"), {prints ? "DIVERGED_ITS" : ""});
}

TEST_CASE("A solve saves its system as PETSc's viewers do") {
  const SharedFolder folder;
  const std::string system = folder.path("system"), solution = folder.path("x");
  const Sparse A = grid(4, 1);
  const Values b = random_values(A.rows);
  const Solved solved = solve(
      A, b,
      "-ksp_view_mat binary:" + system + " -ksp_view_rhs binary:" + system + " -ksp_view_solution binary:" + solution);
  const auto [matrix, rhs] = krait::read_system<double>(context(), system);
  CHECK(holds(matrix, A));
  CHECK(gather(rhs.value()) == b);
  CHECK(gather(krait::read_vector<double>(matrix.row_layout(), solution)) == solved.x);
  check_mentions(error_of([&] { solve(A, b, "-ksp_view_mat draw"); }), {"binary:FILE"});
}

TEST_CASE("A raised flag interrupts a solve, and the next one is unharmed") {
  const Matrix A = distribute(tridiagonal(2000));
  const Vector b = distribute(Values(2000, 1), A.row_layout());
  Vector x = A.right_vector();
  krait::Solver solver(A, GENERATE("-pc_type jacobi", ""));
  std::atomic<bool> flag = context().rank() == 0;
  solver.set_interrupt(&flag);
  const krait::Result stopped = solver.solve(b, x);
  flag = false;
  const krait::Result finished = solver.solve(b, x);
  CHECK(stopped.reason() == krait::Reason::diverged_user);
  CHECK(stopped.iterations() < finished.iterations());
  CHECK((finished.converged() && finished.attempts().empty()));
}

TEST_CASE("Output can be sent to a function") {
  std::string text;
  krait::set_output(
      [&](krait::Stream stream, std::string_view lines) { text += stream == krait::Stream::output ? lines : "?"; });
  const std::string printed = printed_by([] { solve(grid(2), Values(4, 1), "-ksp_converged_reason"); });
  krait::set_output({});
  CHECK(printed.empty());
  check_mentions(text, {context().rank() == 0 ? "CONVERGED_" : ""});
}
