// Inputs of the kinds that have broken other multigrid libraries, for both families.
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Solver;

namespace {

std::string each_family() {
  return std::string("-pc_type gamg -ksp_rtol 1e-8 -pc_gamg_type ") + GENERATE("agg ", "classical ");
}

// The lines of -ksp_view about the levels' sizes.
std::string levels_of(const Sparse& A, const std::string& options) {
  const std::string view = Solver(distribute(A), options).view();
  return view.substr(view.find("level 0"), view.find("Mat Object") - view.find("level 0"));
}

Sparse laplacian(Index n) {
  Sparse A = neumann(n);
  for (Index i = 0; i < n; ++i) A(i, i) += 1;
  return A;
}

}  // namespace

TEST_CASE("Multigrid does not coarsen what the smoother solves", "[long]") {
  const std::string options = each_family();
  const krait::Context own = new_context();
  const Matrix A =
      distribute(GENERATE(false, true) ? tridiagonal(100000, -1, 1002, -1) : diagonal(Values(100000, 1)), own);
  Solver solver(A, options);
  Vector x = A.right_vector();
  const krait::Result result = solver.solve(distribute(random_values(100000), x.layout()), x);
  CHECK(result.converged());
  CHECK(result.iterations() == 1);
  check_mentions(solver.view(), {"levels=1"});
  CHECK(own.peak_memory() < 100000 * 300);
}

TEST_CASE("Multigrid treats -T as it does T", "[hard]") {
  const std::string options = each_family() + "-ksp_type cg -ksp_convergence_test petsc";
  const Sparse T = tridiagonal(10000);
  const Solved positive = solve(T, random_values(10000), options),
               negative = solve(scaled(T, -1), random_values(10000), options);
  CHECK(positive.result.converged());
  CHECK(positive.result.iterations() < 20);
  CHECK(negative.result.iterations() == positive.result.iterations());
  CHECK(levels_of(scaled(T, -1), options) == levels_of(T, options));
}

TEST_CASE("Multigrid is indifferent to scale and to penalty rows", "[hard]") {
  const std::string options = each_family() + GENERATE("-ksp_atol 0", "-ksp_atol 0 -ksp_type cg");
  CAPTURE(options);
  const Sparse A = laplacian(30);
  const Values b = random_values(A.rows);
  const int unscaled = solve(A, b, options).result.iterations();
  for (const double scale : {1e-140, 1e-50, 1e50, 1e140}) {
    const Solved solved = solve(scaled(A, scale), b, options);
    CHECK(solved.relative_residual < 1e-6);
    CHECK(std::abs(solved.result.iterations() - unscaled) <= 1);
  }
  Sparse penalised = neumann(30);
  const double penalty = GENERATE(1e8, 1e30, 1e100);
  for (Index i = 0; i < 30; ++i) penalised(i, i) = penalty;
  const Solved solved = solve(penalised, b, options);
  CHECK(solved.relative_residual < 1e-6);
  CHECK(solved.result.iterations() <= unscaled + 1);
}

TEST_CASE("Multigrid copes with inclusions of high contrast", "[hard]") {
  constexpr Index n = 80;
  const auto conductivity = [](Index i) { return i / n / 5 % 2 == 1 && i % n / 5 % 2 == 1 ? 1e5 : 1; };
  Sparse A = laplacian(n);
  for (auto& [place, value] : A.entries) {
    if (place.first == place.second) continue;
    const double more = 2 / (1 / conductivity(place.first) + 1 / conductivity(place.second)) - 1;
    value -= more;
    A(place.first, place.first) += more;
  }
  const Solved solved = solve(A, random_values(A.rows), each_family() + "-ksp_rtol 1e-7");
  CHECK(solved.result.converged());
  CHECK(solved.result.iterations() < 25);
}

TEST_CASE("Multigrid gives no false success for zeros on the diagonal or a NaN", "[hard]") {
  const std::string options = each_family() + "-ksp_max_it 60";
  Sparse A = laplacian(15);
  A(7, 7) = 0;
  A.entries.erase({100, 100});
  const Solved solved = solve(A, random_values(A.rows), options);
  CHECK(std::isfinite(norm(solved.x)));
  CHECK(solved.result.converged() == (solved.relative_residual <= 1e-8));

  A = laplacian(15);
  A(40, 41) = GENERATE(std::nan(""), HUGE_VAL);
  const krait::Result result = solve(A, random_values(A.rows), options).result;
  CHECK(result.reason() == krait::Reason::diverged_nanorinf);
  check_mentions(result.explanation(), {"row 40"});
}

TEST_CASE("Multigrid solves a pure Neumann problem, and names an inconsistent one", "[hard]") {
  const std::string options =
      each_family() + GENERATE("", "-pc_gamg_coarse_eq_limit 1", "-ksp_type gmres -ksp_pc_side right");
  CAPTURE(options);
  Matrix A = distribute(neumann(40));
  Vector b = distribute(Values(1600, 1), A.row_layout()), x = A.right_vector();
  b.axpy(1, distribute(random_values(1600), A.row_layout()));
  const krait::Result undeclared = Solver(A, options + " -ksp_max_it 50").solve(b, x);
  CHECK_FALSE(undeclared.converged());
  check_mentions(undeclared.explanation(), {"singular"});

  A.set_null_space(krait::NullSpace<double>::constant(A.row_layout()));
  A.null_space().value().remove_from(b);
  const krait::Result result = Solver(A, options).solve(b, x);
  CHECK(result.true_residual_met());
  CHECK(result.iterations() < 25);
  CHECK(std::abs(x.sum()) < 1e-9 * x.norm());
}

TEST_CASE("Multigrid gives the same answer when ranks have few rows or none", "[hard]") {
  const std::string options = each_family() + "-pc_gamg_process_eq_limit 1";
  const Index n = GENERATE(3, 1000);
  const Sparse T = tridiagonal(n);
  const krait::Layout layout = lopsided(n);
  Vector x(layout);
  const krait::Result result =
      Solver(distribute(T, layout, layout), options).solve(distribute(Values(n, 1), layout), x);
  const Solved even = solve(T, Values(n, 1), options);
  CHECK(result.converged());
  CHECK(result.iterations() == even.result.iterations());
  CHECK(distance(gather(x), even.x) < 1e-7 * norm(even.x));
}

TEST_CASE("A row that touches every column does not fill multigrid's levels", "[long]") {
  const std::string options = each_family();
  Sparse A = laplacian(200);
  const double coupling = GENERATE(1e-3, 1.0);
  for (Index i = 1; i < A.rows; ++i) {
    A(0, i) -= coupling, A(i, 0) -= coupling;
    A(0, 0) += coupling, A(i, i) += coupling;
  }
  const krait::Context own = new_context();
  const Matrix matrix = distribute(A, own);
  Vector x = matrix.right_vector();
  const krait::Result result = Solver(matrix, options).solve(distribute(random_values(A.rows), x.layout()), x);
  CHECK(result.converged());
  CHECK(result.iterations() < 40);
  CHECK(own.peak_memory() < 200 * A.entries.size());
}

TEST_CASE("Hubs do not fill multigrid's levels", "[long]") {
  const std::string options = each_family();
  constexpr Index n = 30000;
  Sparse A = diagonal(Values(n, 1e-3));
  const auto join = [&](Index a, Index b) {
    A(a, b) -= 1, A(b, a) -= 1;
    A(a, a) += 1, A(b, b) += 1;
  };
  join(0, 1);
  std::vector<Index> ends{0, 1};
  const bool has_two_hubs = GENERATE(true, false);
  const Values chance = random_values(2 * n);
  for (Index node = 2; node < n; ++node) {
    if (has_two_hubs) {
      join(node, node / 2 % 2);
      if (node % 2 == 1) join(node, node - 1);
      continue;
    }
    // Those that have many neighbours gain more.
    for (const double draw : {chance[2 * node], chance[2 * node + 1]}) {
      const Index other = ends[Index((draw + 1) / 2 * double(ends.size()))];
      join(node, other);
      ends.insert(ends.end(), {node, other});
    }
  }
  const krait::Context own = new_context();
  const Matrix matrix = distribute(A, own);
  Vector x = matrix.right_vector();
  CHECK(Solver(matrix, options + "-ksp_max_it 60").solve(distribute(random_values(n), x.layout()), x).converged());
  CAPTURE(options, has_two_hubs);
  CHECK(own.peak_memory() < 1500 * A.entries.size());
}
