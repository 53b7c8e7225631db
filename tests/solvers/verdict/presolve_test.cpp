// Krait's choice sees the matrix behind its form.
#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

std::string choice_for(const Sparse& A, const std::string& options = "") {
  krait::Solver solver(distribute(A), options);
  return solver.ksp_type() + " " + solver.pc_type();
}

System negated(const System& system, Index first_row = 0) {
  Values factors(system.A.rows, -1);
  std::fill_n(factors.begin(), first_row, 1);
  return with_rows_times(system, factors);
}

System with_unused_unknown(System system, bool stores_zero) {
  if (stores_zero) system.A(system.A.rows, system.A.rows) = 0;
  system.A.columns = ++system.A.rows;
  system.b.push_back(0);
  return system;
}

}  // namespace

TEST_CASE("Every form of a definite problem gets CG and multigrid, and as few iterations", "[verdict]") {
  const Model model = GENERATE(plate(24), bar(12, 2, 2e11));
  Model negative = model;
  negative.K = scaled(model.K, -1);
  const System clean = eliminated(model);
  const int iterations = solve(clean.A, clean.b, "-ksp_rtol 1e-8").result.iterations();
  Values units = random_values(clean.A.rows);
  for (double& unit : units) unit = std::copysign(std::pow(1e9, std::abs(unit)), unit);
  int form = 0;
  for (const System& system :
       {with_identity_rows(model, true), with_identity_rows(model, false), with_penalty(model, 1e40), negated(clean),
        with_rows_times(clean, units), with_identity_rows(negative, true), with_penalty(negative, 1e40),
        with_unused_unknown(clean, false), with_unused_unknown(clean, true)}) {
    CAPTURE(form++);
    CHECK(choice_for(system.A) == "cg gamg");
    const Solved solved = solve(system.A, system.b, "-ksp_rtol 1e-8");
    CHECK(solved.result.converged());
    CHECK(solved.result.attempts().empty());
    CHECK(solved.result.iterations() <= 1.5 * iterations + 2);
  }
}

TEST_CASE("Elasticity is seen to be symmetric behind mild factors on its rows", "[verdict]") {
  const System clean = eliminated(bar(12, 2));
  Values factors = random_values(clean.A.rows);
  for (double& factor : factors) factor += std::copysign(1, factor);
  const System system = with_rows_times(clean, factors);
  CHECK(choice_for(system.A) == "cg gamg");
  CHECK(relative_error(solve(system.A, system.b, "-ksp_rtol 1e-9").x, dense_solution(clean)) < 1e-7);
}

TEST_CASE("A saddle point is seen to be symmetric behind a sign or a factor on its constraints", "[verdict]") {
  const Model model = cavity(6);
  const System rows = with_identity_rows(model, true);
  Values factors(rows.A.rows, 1);
  std::fill(factors.begin() + model.first_pressure, factors.end(), 3e7);
  for (const System& system :
       {rows, negated(rows, model.first_pressure), negated(rows), with_rows_times(rows, factors)}) {
    CHECK(choice_for(system.A, "-pc_type none") == "minres none");
    CHECK(choice_for(system.A, "-pc_type none -ksp_presolve false") == "gmres none");
    CHECK(relative_error(solve(system.A, system.b, "-pc_type none -ksp_rtol 1e-10").x, dense_solution(rows)) < 1e-7);
  }
}

TEST_CASE("The presolve leaves the user's matrix alone, and follows its values in and out of any form", "[verdict]") {
  const Model model = plate(12);
  const System rows = with_identity_rows(model, true);
  Matrix A = distribute(rows.A);
  krait::Solver solver(A, "-ksp_rtol 1e-10");
  for (const System& system : {rows, with_identity_rows(plate(12, 1e-9, 3), true), with_identity_rows(model, false),
                               with_penalty(model, 1e30), negated(rows)}) {
    A.scale(0);
    A.axpy(1, distribute(system.A));
    const Vector b = distribute(system.b, A.row_layout());
    Vector x = A.right_vector();
    CHECK(solver.solve(b, x).converged());
    CHECK(relative_error(gather(x), dense_solution(system)) < 1e-8);
    CHECK(holds(A, system.A));
    CHECK(gather(b) == system.b);
  }
  check_mentions(solver.view(), {"Presolve", "standard form"});
}

TEST_CASE("Fixed unknowns get their values exactly, and a penalty its reaction", "[verdict]") {
  const Model model = bar(6, 2, 2e9, 1e-3);
  const System rows = with_identity_rows(model, true), penalty = with_penalty(model, 1e30);
  const Values x = solve(rows.A, rows.b, "").x, y = solve(penalty.A, penalty.b, "-ksp_rtol 1e-10").x;
  for (const auto& [i, value] : model.fixed) CHECK(x[i] == value);
  CHECK(near(y[0], dense_solution(penalty)[0], 1e-6));
}

TEST_CASE("An unused unknown keeps its guess, unless b asks something of it", "[verdict]") {
  System system = with_unused_unknown(eliminated(plate(12)), false);
  const Solved solved = solve(system.A, system.b, "", Values(101, 7));
  CHECK(solved.result.converged());
  CHECK(solved.x.back() == 7);

  system.b.back() = 1;
  const Solved asked = solve(system.A, system.b, "");
  CHECK_FALSE(asked.result.converged());
  CHECK(asked.result.attempts().empty());
  CHECK(near(asked.result.residual_norm(), 1, 1e-6));
  check_mentions(asked.result.explanation(), {"row 100", "no entries"});
}

TEST_CASE("A preconditioner's matrix is presolved as A is, and may lag behind it", "[verdict]") {
  const System system = with_identity_rows(bar(12, 2, 2e9), true);
  Matrix A = distribute(system.A);
  krait::Solver solver(A, "-ksp_rtol 1e-8");
  solver.set_preconditioner_matrix(distribute(with_identity_rows(bar(12, 2, 3e9), true).A));
  Vector x = A.right_vector();
  for (const double factor : {1.0, 2.0}) {
    A.scale(factor);
    const krait::Result result = solver.solve(distribute(system.b, x.layout()), x);
    CHECK(result.converged());
    check_mentions(result.options(), {"-ksp_type cg", "-pc_type gamg"});
    x.scale(factor);
    CHECK(relative_error(gather(x), dense_solution(system)) < 1e-6);
  }
}

TEST_CASE("Multigrid that is named or nested sees through identity rows", "[verdict]") {
  const Model steel = bar(16, 3, 2e11, 1e-3);
  const std::string options = GENERATE("-pc_type gamg", "-pc_type ksp -ksp_ksp_type preonly");
  const std::string all = options + " -ksp_type gmres -ksp_rtol 1e-8 -ksp_max_it 600";
  CAPTURE(options);
  const auto solve_with = [&](const System& system, bool is_shared) {
    const krait::Layout layout(context(), system.A.rows, 3);
    Matrix A = distribute(system.A, layout, layout);
    Vector x = A.right_vector();
    krait::Solver solver(A, all);
    if (is_shared) solver.set_preconditioner(krait::Preconditioner(A));
    int iterations = 0;
    for (const double factor : {1, 2}) {
      A.set_values(own_rows(scaled(system.A, factor), layout).values);
      Vector b = distribute(system.b, layout);
      b.scale(factor);
      const krait::Result result = solver.solve(b, x);
      CHECK(result.converged());
      CHECK(relative_error(gather(x), dense_solution(system)) < 1e-6);
      iterations = std::max(iterations, result.iterations());
    }
    check_mentions(solver.view(), {"levels="});
    return iterations;
  };
  const bool is_shared = GENERATE(false, true);
  const int symmetric = solve_with(with_identity_rows(steel, false), is_shared);
  CHECK(solve_with(with_identity_rows(steel, true), is_shared) <= 1.5 * symmetric + 2);
}
