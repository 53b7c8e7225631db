#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/systems.hpp"

using namespace test;

TEST_CASE("PETSc's tutorial case ex1_1") {
  const Sparse T = tridiagonal(10);
  const Solved solved = solve(T, times(T, Values(10, 1)), "-ksp_type gmres -pc_type jacobi");
  const Values recorded{0.7071067811865, 0.3162277660168, 0.1889822365046, 0.1290994448736, 0.09534625892456};
  REQUIRE(solved.result.iterations() == 5);
  for (std::size_t at = 0; at < recorded.size(); ++at) CHECK(near(solved.result.residual_history()[at], recorded[at]));
  CHECK(distance(solved.x, Values(10, 1)) < 1e-13);
}

TEST_CASE("PETSc's recorded results are reproduced", "[reference]") {
  int compared = 0;
  for (auto& row : reference_table("petsc/recorded.tsv")) {
    const krait::Options options(row["options"] + " -ksp_rtol 1e-8 -ksp_max_it 2000");
    const std::string method = options.text("ksp_type"), preconditioner = options.text("pc_type");
    if ((method != "cg" && method != "gmres") || (preconditioner != "none" && preconditioner != "jacobi")) continue;
    CAPTURE(row["matrix"], row["options"]);
    const Matrix A = krait::read_matrix<double>(context(), reference_path("matrices/" + row["matrix"] + ".mtx.gz"));
    Vector x = A.right_vector(), b = A.left_vector();
    x.fill(1);
    A.apply(x, b);
    const krait::Result result = krait::Solver(A, options).solve(b, x);
    CHECK(result.explanation().empty() == (result.converged() && result.relative_residual() <= 1e-7));

    if (row["match"].find("norms") != std::string::npos) {
      ++compared;
      const std::vector<std::string> norms = split(row["first_norms"], ' ');
      for (std::size_t at = 0; at < 3; ++at) {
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
  CHECK(compared > 100);
}
