#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

Sparse grid_laplacian(Index m, Index n) {
  Sparse A = diagonal(Values(m * n, 4));
  for (Index i = 0; i < A.rows; ++i) {
    if (i % n > 0) A(i, i - 1) = A(i - 1, i) = -1;
    if (i >= n) A(i, i - n) = A(i - n, i) = -1;
  }
  return A;
}

}  // namespace

TEST_CASE("PETSc's tutorial case ex1_1") {
  const Sparse T = tridiagonal(10);
  const Solved solved = solve(T, times(T, Values(10, 1)), "-ksp_type gmres -pc_type jacobi");
  const Values recorded{0.7071067811865, 0.3162277660168, 0.1889822365046, 0.1290994448736, 0.09534625892456};
  REQUIRE(solved.result.iterations() == 5);
  for (std::size_t at = 0; at < recorded.size(); ++at) CHECK(near(solved.result.residual_history()[at], recorded[at]));
  CHECK(distance(solved.x, Values(10, 1)) < 1e-13);
}

TEST_CASE("PETSc's other tutorial cases") {
  struct Case {
    Index m, n;  // Of the Laplacian; with m = 0, the tridiagonal matrix.
    std::string options;
    int ranks;
    int iterations;
    Values norms;
    double error;
  };
  const std::vector<Case> cases{
      {0, 10, "-pc_type sor", 1, 8, {0.968764, 0.361001, 0.247329, 0.0808915}, 4.10316e-07},
      {5, 5, "-pc_type icc", 1, 4, {3.21109, 0.93268, 0.103515, 0.00787798}, 0.000392701},
      {5, 5, "-pc_type bjacobi -sub_pc_type icc", 2, 7, {2.73499, 0.795482, 0.261984, 0.0752998}, 0.000292349},
      {8, 7, "-pc_type sor", 1, 7, {2.98499, 1.13133, 0.575925, 0.108871}, 0.000300302},
      {9, 9, "-ksp_type pipecg -pc_type icc", 1, 7, {4.1243, 1.57938, 0.787354, 0.149219}, 0.000241754},
      {13,
       17,
       "-ksp_type cg -pc_type bjacobi -sub_pc_type icc",
       3,
       15,
       {4.89945, 1.69773, 0.927416, 0.893517},
       0.000471216},
      {100, 100, "-pc_type icc", 1, 84, {13.0643}, 0.00314611}};
  for (const auto& [m, n, options, ranks, iterations, norms, error] : cases) {
    if (ranks != context().ranks()) continue;
    CAPTURE(m, n, options);
    Sparse A = m == 0 ? tridiagonal(n) : grid_laplacian(m, n);
    const double rtol = m == 0 ? 1e-5 : 0.01 / double((m + 1) * (n + 1));
    const Values ones(A.rows, 1);
    const Solved solved = solve(A, times(A, ones), fmt::format("-ksp_type gmres -ksp_rtol {} {}", rtol, options));
    REQUIRE(solved.result.iterations() == iterations);
    for (std::size_t at = 0; at < norms.size(); ++at)
      CHECK(near(solved.result.residual_history()[at], norms[at], 1e-5));
    CHECK(near(distance(solved.x, ones), error, 1e-5));
  }
}

TEST_CASE("PETSc's recorded results are reproduced", "[reference]") {
  int compared = 0;
  for (auto& row : reference_table("petsc/recorded.tsv")) {
    const krait::Options options(row["options"] + " -ksp_rtol 1e-8 -ksp_max_it 2000 -ksp_convergence_test petsc");
    // A factor depends on how the rows are split.
    const bool holds_here = std::stoi(row["ranks"]) == context().ranks() || uses(row["options"], {"none", "jacobi"});
    if (!holds_here || row["match"] == "none") continue;
    CAPTURE(row["matrix"], row["options"]);
    const Matrix A = krait::read_matrix<double>(context(), reference_path("matrices/" + row["matrix"] + ".mtx.gz"));
    Vector x = A.right_vector(), b = A.left_vector();
    x.fill(1);
    A.apply(x, b);
    const krait::Result result = krait::Solver(A, options).solve(b, x);
    const double worse = std::max(result.relative_residual(), result.scaled_residual());
    CHECK(result.explanation().empty() == (result.converged() && worse <= 1e-7));

    if (row["match"].find("norms") != std::string::npos) {
      ++compared;
      const std::vector<std::string> norms = split(row["first_norms"], ' ');
      for (std::size_t at = 0; at < std::min<std::size_t>(norms.size(), 3); ++at) {
        const double recorded = std::stod(norms.at(at));
        CHECK(std::abs(result.residual_history().at(at) - recorded) <=
              std::max(1e-3 * recorded, 1e-8 * std::stod(norms[0])));
      }
    }
    if (row["match"].find("iterations") != std::string::npos) {
      const int recorded = std::stoi(row["iterations"]);
      CHECK(result.converged());
      CHECK(std::abs(result.iterations() - recorded) <= std::max(2.0, 0.1 * recorded));
    }
  }
  CHECK(compared > 140);
}
