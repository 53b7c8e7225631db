// Ordinary systems, written as real programs write them, each judged by its error.
#include <fmt/format.h>

#include <numeric>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

Solved run(const System& system, const std::string& options = "", const Values& guess = {}) {
  return solve(system.A, system.b, "-ksp_rtol 1e-8 " + options, guess);
}

// The first field's equations are 1e12 times the second's.
System two_fields(Index n) {
  const Sparse L = eliminated(plate(n + 2)).A;
  System system{{2 * L.rows, 2 * L.rows, {}}, Values(2 * L.rows, 1e-3)};
  for (const auto& [place, value] : L.entries) {
    system.A(place.first, place.second) = 1e12 * (value + (place.first == place.second ? 50 : 0));
    system.A(L.rows + place.first, L.rows + place.second) = value;
  }
  for (Index i = 0; i < L.rows; ++i) system.A(L.rows + i, i) = -1e-4, system.b[i] = 5e13;
  return system;
}

System awkward(const std::string& name) {
  if (name == "penalty") return with_penalty(plate(20), 1e30);
  if (name == "mild penalty") return with_penalty(plate(20), 1e9);
  if (name.starts_with("darcy")) return with_identity_rows(plate(20, 1e-12, 1e5), name == "darcy, rows");
  if (name == "steel, penalty") return with_penalty(bar(12, 2, 2e9, 1e-3), 1e30);
  return name == "steel, rows" ? with_identity_rows(bar(12, 2, 2e9, 1e-3), true) : two_fields(14);
}

// A regression on groups and three measurements, whose columns have the given sizes.
System regression(Index rows, Index groups, const Values& sizes) {
  System system{{rows, groups + std::ssize(sizes), {}}, {}};
  const Values noise = random_values(rows * (1 + std::ssize(sizes)));
  Values x = random_values(system.A.columns, 2);
  for (Index i = 0; i < rows; ++i) system.A(i, i % groups) = 1;
  for (Index k = 0; k < std::ssize(sizes); ++k) {
    x[groups + k] /= sizes[k];
    for (Index i = 0; i < rows; ++i) system.A(i, groups + k) = sizes[k] * noise[(k + 1) * rows + i];
  }
  system.b = times(system.A, x);
  for (Index i = 0; i < rows; ++i) system.b[i] += 0.1 * noise[i];
  return system;
}

Sparse transposed(const Sparse& A) {
  Sparse B{A.columns, A.rows, {}};
  for (const auto& [place, value] : A.entries) B(place.second, place.first) = value;
  return B;
}

// A^T A
Sparse gram(const Sparse& A) {
  Sparse G{A.columns, A.columns, {}};
  for (auto row = A.entries.begin(); row != A.entries.end();) {
    const auto end = A.entries.lower_bound({row->first.first + 1, 0});
    for (auto a = row; a != end; ++a) {
      for (auto b = row; b != end; ++b) G(a->first.second, b->first.second) += a->second * b->second;
    }
    row = end;
  }
  return G;
}

Values with_mean(Values b, double mean) {
  const double shift = mean - std::accumulate(b.begin(), b.end(), 0.0) / double(b.size());
  for (double& entry : b) entry += shift;
  return b;
}

}  // namespace

TEST_CASE("A few large rows do not decide the verdict", "[verdict]") {
  const std::string name = GENERATE("penalty", "mild penalty", "darcy, rows", "darcy, rows and columns",
                                    "steel, penalty", "steel, rows", "two fields");
  const System system = awkward(name);
  const Values exact = dense_solution(system);
  const Solved chosen = run(system);
  CAPTURE(name, chosen.result.options());
  CHECK(chosen.result.converged());
  CHECK(relative_error(chosen.x, exact) < 1e-6);
  CHECK(chosen.result.scaled_residual() <= 2e-8);
  CHECK(chosen.result.explanation().empty());
  CHECK(chosen.result.attempts().empty());
  check_mentions(chosen.result.options(), {"-pc_type gamg"});
  CHECK(run(system, chosen.result.options()).x == chosen.x);

  for (const std::string named :
       {"-ksp_type gmres -pc_type ilu", "-ksp_type gmres -pc_type gamg", "-ksp_type preonly -pc_type lu"}) {
    CAPTURE(named);
    const Solved solved = run(system, named);
    CHECK(solved.result.converged());
    CHECK(relative_error(solved.x, exact) < 1e-5);
  }
}

TEST_CASE("A penalty on an inclined normal leaves the other components right", "[verdict]") {
  Model model = bar(8, 2);
  std::erase_if(model.fixed, [](const auto& unknown) { return unknown.second != 0; });
  System system = eliminated(model);
  const Values normal{0.48, 0.6, 0.64};
  for (Index node = system.A.rows - 27; node < system.A.rows; node += 3) {
    for (int k = 0; k < 9; ++k) system.A(node + k / 3, node + k % 3) += 1e8 * normal[k / 3] * normal[k % 3];
    for (int k = 0; k < 3; ++k) system.b[node + k] += 1e8 * normal[k];
  }
  const Solved solved = solve(system.A, system.b, GENERATE("", "-ksp_type cg -pc_type jacobi"));
  CHECK(solved.result.converged());
  CHECK(relative_error(solved.x, dense_solution(system)) < 1e-3);
}

TEST_CASE("The check and the presolve bear ranks with no rows", "[verdict][sparse-ranks]") {
  const System system{dense({{1, 0}, {-1e-12, 2e-12}}), {3, 1e-12}};
  for (const char* options : {"", "-ksp_type gmres -pc_type jacobi", "-ksp_type preonly -pc_type lu"}) {
    CHECK(distance(solve(system.A, system.b, options).x, {3, 2}) < 1e-12);
    CHECK(distance(solve(system.A, system.b, options, {1, 1}).x, {3, 2}) < 1e-12);
  }
}

TEST_CASE("PETSc's verdict alone is still to be had, and a named method keeps its iterates", "[verdict]") {
  const System system = awkward("penalty");
  const std::string method = "-ksp_type gmres -ksp_pc_side right -pc_type jacobi";
  const Solved petsc = run(system, method + " -ksp_convergence_test petsc"), checked = run(system, method);
  CHECK(petsc.result.converged());
  CHECK(petsc.result.iterations() == 1);
  CHECK(petsc.result.relative_residual() < 1e-8);
  CHECK(petsc.result.scaled_residual() > 0.1);
  check_mentions(petsc.result.explanation(), {"rows scaled", "-ksp_convergence_test default"});

  const Values &first = petsc.result.residual_history(), &longer = checked.result.residual_history();
  REQUIRE(longer.size() > 10);
  CHECK(std::equal(first.begin(), first.end(), longer.begin()));
  CHECK(run(system, method + " -ksp_max_it 1").result.reason() == Reason::diverged_its);
  CHECK(run(system, method + " -ksp_max_it 3 -ksp_norm_type none").result.reason() == Reason::converged_its);
}

TEST_CASE("An operator without entries is judged by its rows' sizes too", "[verdict]") {
  const System system = awkward(GENERATE("penalty", "two fields"));
  const Matrix A = distribute(system.A);
  krait::Solver solver(krait::Operator<double>(A.row_layout(), [&](const Vector& x, Vector& y) { A.apply(x, y); }),
                       "-ksp_rtol 1e-8");
  solver.set_preconditioner_matrix(A);
  Vector x = A.right_vector();
  CHECK(solver.solve(distribute(system.b, x.layout()), x).converged());
  CHECK(relative_error(gather(x), dense_solution(system)) < 1e-5);
}

TEST_CASE("Several right-hand sides are each judged so", "[verdict]") {
  const System system = awkward(GENERATE("penalty", "darcy, rows", "two fields"));
  const Matrix A = distribute(system.A);
  std::vector<Vector> b, x;
  for (int k = 0; k < 5; ++k) {
    b.push_back(distribute(system.b, A.row_layout()));
    b.back().scale(k + 1);
    x.push_back(A.right_vector());
  }
  const std::vector<krait::Result> results = krait::Solver(A, "-ksp_rtol 1e-8").solve(b, x);
  const Values exact = dense_solution(system);
  for (int k = 0; k < 5; ++k) {
    CHECK(results[k].converged());
    x[k].scale(1.0 / (k + 1));
    CHECK(relative_error(gather(x[k]), exact) < 1e-6);
  }
}

TEST_CASE("Least squares is right with columns in different units", "[verdict]") {
  Values spread;
  for (int k = 0; k < 60; ++k) spread.push_back(std::pow(10.0, k / 4.0 - 7));
  for (const System& system : {regression(2000, 40, {1e6, 1, 1e-2}), regression(200, 5, spread)}) {
    const Solved solved = run(system, "-ksp_type lsqr");
    CHECK(solved.result.converged());
    const Values exact = dense_solution({gram(system.A), times(transposed(system.A), system.b)});
    CHECK(relative_error(solved.x, exact) < 1e-6);
    CHECK(relative_error(times(system.A, solved.x), times(system.A, exact)) < 1e-6);
  }
}

TEST_CASE("An underdetermined system gets its shortest solution, whatever its columns", "[verdict]") {
  Sparse A{10, 30, {}};
  const Values entries = random_values(300), b = random_values(10, 2);
  for (Index k = 0; k < 300; ++k) A(k / 30, k % 30) = entries[k] * (k % 30 < 3 ? 1e4 : 1);
  const Solved solved = run({A, b}, "-ksp_type lsqr");
  CHECK(solved.result.converged());
  CHECK(relative_error(solved.x, times(transposed(A), dense_solution({gram(transposed(A)), b}))) < 1e-6);
}

TEST_CASE("A system with no solution is called singular, and gets its best x", "[verdict]") {
  const std::string options =
      GENERATE("", "-ksp_type gmres -pc_type lu", "-ksp_type preonly -pc_type lu", "-ksp_type cg -pc_type jacobi");
  const double mean = GENERATE(1.0, 1e-6);
  CAPTURE(options, mean);
  Sparse A = neumann(20);
  const System system{scaled(A, 0.3), with_mean(random_values(400), mean)};  // So that no pivot is exactly zero.
  const Solved solved = run(system, options);
  CHECK_FALSE(solved.result.converged());
  CHECK(near(solved.relative_residual, 20 * mean / norm(system.b), 1e-3));
  CHECK(norm(solved.x) < 1e4);
  check_mentions(solved.result.explanation(), {"singular", "inconsistent", "mean"});
  if (mean == 1) return;

  // The advice works.
  const std::string& text = solved.result.explanation();
  const std::size_t at = text.find("-ksp_rtol");
  REQUIRE(at != std::string::npos);
  CHECK(run(system, options + " " + text.substr(at, text.find(" accepts") - at)).result.converged());
}

TEST_CASE("A direct solve of a singular system fails, whatever its null space", "[verdict]") {
  Sparse A = neumann(20);
  const Values units = random_values(400, 3);
  for (auto& [place, value] : A.entries) value *= (2 + units[place.first]) * (2 + units[place.second]);
  const Solved solved = run({A, with_mean(random_values(400), GENERATE(1.0, 1e-6))},
                            GENERATE("-ksp_type gmres -pc_type lu", "-ksp_type preonly -pc_type cholesky"));
  CHECK_FALSE(solved.result.converged());
  check_mentions(solved.result.explanation(), {"singular"});
}

TEST_CASE("A floating part that is nearly balanced is solved as far as it can be", "[verdict]") {
  System system = eliminated(plate(22));
  const Values load = with_mean(random_values(400), 1e-6);
  for (const auto& [place, value] : neumann(20).entries) system.A(400 + place.first, 400 + place.second) = 0.3 * value;
  system.A.rows = system.A.columns = 800;
  system.b.insert(system.b.end(), load.begin(), load.end());
  const double least = 20e-6 / norm(system.b);

  const Solved loose = run(system, fmt::format("-ksp_rtol {}", 5 * least)), tight = run(system);
  CHECK(loose.result.converged());
  CHECK_FALSE(tight.result.converged());
  CHECK(near(tight.relative_residual, least, 1e-3));
  CHECK(norm(tight.x) < 1e3);
  CHECK(tight.result.attempts().empty());
  check_mentions(tight.result.explanation(), {"singular", "not connected"});
}

TEST_CASE("A solid with no supports, and a flow with no way out, are told so", "[verdict]") {
  Model solid = bar(6, 2);
  for (Index i = 2; i < solid.K.rows; i += 3) solid.load[i] = -1;
  const krait::Result falls = run({solid.K, solid.load}).result;
  CHECK_FALSE(falls.converged());
  CHECK(falls.attempts().empty());
  check_mentions(falls.explanation(), {"solid", "move freely"});
  CHECK(falls.explanation().find("mean") == std::string::npos);

  std::erase_if(solid.fixed, [](const auto& unknown) { return unknown.first % 3 == 2; });
  const krait::Result slides = run(with_identity_rows(solid, true)).result;
  CHECK_FALSE(slides.converged());
  check_mentions(slides.explanation(), {"too few supports", "direction"});

  Model flow = cavity(8);
  flow.fixed.erase(flow.K.rows - 1);
  flow.fixed[3] = 1;
  const krait::Result bursts = run(with_identity_rows(flow, true)).result;
  CHECK_FALSE(bursts.converged());
  check_mentions(bursts.explanation(), {"pressure", "inflow"});
}

TEST_CASE("A residual that is all rounding ends the fallback, and leaves a named method converged", "[verdict]") {
  const System biharmonic{gram(eliminated(plate(22)).A), Values(400, 1)};
  const Values exact = dense_solution(biharmonic);
  const Solved chosen = run(biharmonic, "-ksp_rtol 1e-15");
  CHECK_FALSE(chosen.result.converged());
  CHECK(chosen.result.attempts().empty());
  CHECK(relative_error(chosen.x, exact) < 1e-11);
  check_mentions(chosen.result.explanation(), {"rounding", "-ksp_rtol"});
  CHECK_FALSE(run(biharmonic, "-ksp_rtol 1e-15 " + chosen.result.options()).result.converged());

  for (const std::string options : {"-ksp_type cg -pc_type jacobi", "-ksp_type preonly -pc_type cholesky"}) {
    const Solved named = run(biharmonic, "-ksp_rtol 1e-15 " + options);
    CHECK(named.result.converged());
    CHECK(named.x == run(biharmonic, "-ksp_rtol 1e-15 -ksp_convergence_test petsc " + options).x);
    check_mentions(named.result.explanation(), {"rounding"});
  }
}

TEST_CASE("Time steps from the last solution do not freeze", "[verdict]") {
  const std::string options = GENERATE("", "-ksp_type cg -pc_type jacobi", "-ksp_type gmres -pc_type ilu");
  CAPTURE(options);
  Sparse rod = tridiagonal(30, -5, 11, -5);  // Insulated, and heated evenly.
  rod(0, 0) = rod(29, 29) = 6;
  const Matrix A = distribute(rod);
  const auto heated = [&](const std::string& more) {
    krait::Solver solver(A, options + " -ksp_initial_guess_nonzero " + more);
    Vector u = distribute(Values(30, 300), A.row_layout()), b = A.left_vector();
    const Vector heat = distribute(Values(30, 0.002), A.row_layout());
    bool all_converged = true;
    for (int step = 0; step < 1000; ++step) {
      b.copy_from(u);
      b.axpy(1, heat);
      all_converged = solver.solve(b, u).converged() && all_converged;
    }
    CHECK(all_converged);
    return gather(u);
  };
  CHECK(distance(heated(""), Values(30, 302)) < 1e-4);

  // A tolerance that is named stays relative to b.
  CHECK(heated("-ksp_rtol 1e-5") == Values(30, 300));

  // A guess that is right to its last digit needs no work.
  const Values b = random_values(30);
  CHECK(solve(rod, b, options, dense_solution({rod, b})).result.iterations() == 0);
}

TEST_CASE("Time steps go on where b is inconsistent by less than the tolerance", "[verdict]") {
  const Sparse A = neumann(12);
  const Values before = with_mean(random_values(144), 0), change = with_mean(random_values(144, 2), 0);
  Values after = before;
  for (Index i = 0; i < 144; ++i) after[i] += 1e-6 * change[i];
  const Solved solved =
      solve(A, with_mean(times(A, after), 1e-8), GENERATE("", "-ksp_type cg -pc_type jacobi"), before);
  CHECK(solved.result.converged());
  CHECK(distance(with_mean(solved.x, 0), after) < 1e-8);
}
