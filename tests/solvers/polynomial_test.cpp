// Richardson's and Chebyshev's iterations, and preonly.
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

TEST_CASE("The residuals of Richardson and Chebyshev follow their polynomials") {
  const Values eigenvalues{1, 1.5, 2, 4, 7};
  const auto check = [&](const std::string& options, const auto& polynomial) {
    const Values history =
        solve(diagonal(eigenvalues), Values(5, 1), options + " -pc_type none -ksp_max_it 6").result.residual_history();
    REQUIRE(history.size() == 7);
    for (int degree = 0; degree <= 6; ++degree) {
      Values residual;
      for (const double lambda : eigenvalues) residual.push_back(polynomial(degree, lambda));
      CHECK(near(history[degree], norm(residual), 1e-9));
    }
  };
  const auto chebyshev_on = [](double low, double high) {
    return [=](int degree, double lambda) {
      return std::cos(degree * std::acos((high + low - 2 * lambda) / (high - low))) /
             std::cosh(degree * std::acosh((high + low) / (high - low)));
    };
  };
  check("-ksp_type richardson -ksp_richardson_scale 0.2",
        [](int degree, double lambda) { return std::pow(1 - 0.2 * lambda, degree); });
  check("-ksp_type chebyshev -ksp_chebyshev_eigenvalues 0.5,8", chebyshev_on(0.5, 8));
  // Ten steps of Lanczos find five eigenvalues exactly.
  check("-ksp_type chebyshev", chebyshev_on(0.7, 7.7));
  check("-ksp_type chebyshev -ksp_chebyshev_esteig 0.9,0,0,1.2", chebyshev_on(0.9, 8.4));
}

TEST_CASE("Chebyshev estimates again for new values") {
  Matrix A = distribute(grid(6));
  const Vector b = distribute(random_values(36), A.row_layout());
  Vector x = A.right_vector();
  krait::Solver solver(A, "-ksp_type chebyshev -pc_type none");
  const int first = solver.solve(b, x).iterations();
  A.scale(-100);
  const krait::Result result = solver.solve(b, x);
  CHECK(result.converged());
  CHECK(result.iterations() < 2 * first);
}

TEST_CASE("Chebyshev's estimate is exact where the Krylov space ends before its last step") {
  Sparse A{30, 30, {}};
  for (Index i = 0; i < A.rows; ++i) A(i, i) = 1 + double(i % 3);
  const Values b = random_values(A.rows);
  const std::string options = "-ksp_type chebyshev -pc_type none -ksp_rtol 1e-10 ";
  const Solved estimated = solve(A, b, options + "-ksp_chebyshev_esteig 1,0,0,1");
  const Solved given = solve(A, b, options + "-ksp_chebyshev_eigenvalues 1,3");
  CHECK(estimated.result.converged());
  CHECK(estimated.result.iterations() == given.result.iterations());
  CHECK(distance(estimated.x, given.x) < 1e-13);
}

TEST_CASE("l1-Jacobi divides by the rows' sums") {
  const Solved solved = solve(dense({{2, -1, 0}, {1, -4, 3}, {0, 0, 0}}), {3, 4, 5},
                              "-ksp_type preonly -pc_type jacobi -pc_jacobi_type rowl1");
  CHECK(distance(solved.x, {1, -0.5, 5}) < 1e-15);
}

TEST_CASE("The dense inverse of a banded matrix pivots past zeros on its diagonal") {
  constexpr int n = 40, band = 3;
  const Values entries = random_values(n * n);
  std::vector<Values> rows(n, Values(n));
  for (int i = 0; i < n; ++i) {
    for (int j = std::max(0, i - band); j <= std::min(n - 1, i + band); ++j)
      rows[i][j] = i == j ? 0 : entries[i * n + j];
  }
  CHECK(solve(dense(rows), random_values(n), "-ksp_type preonly -pc_type svd").relative_residual < 1e-11);
}

TEST_CASE("preonly takes one step, and tells when that was not enough") {
  const Solved exact = solve(grid(5, 2), random_values(25), "-ksp_type preonly -pc_type svd");
  CHECK(exact.result.reason() == Reason::converged_its);
  CHECK(exact.result.iterations() == 1);
  CHECK(exact.relative_residual < 1e-14);
  CHECK(exact.result.explanation().empty());

  const Solved rough = solve(grid(5), random_values(25), "-ksp_type preonly -pc_type jacobi");
  CHECK_FALSE(rough.result.true_residual_met());
  check_mentions(rough.result.explanation(), {"preonly", "for the inverse"});
}

TEST_CASE("Bad intervals are refused") {
  const auto error_with = [](const std::string& options) {
    return error_of([&] { solve(grid(3), Values(9, 1), options); });
  };
  check_mentions(error_with("-ksp_type chebyshev -ksp_chebyshev_eigenvalues 1"), {"two numbers"});
  check_mentions(error_with("-ksp_type chebyshev -ksp_chebyshev_eigenvalues -1,2"), {"one sign"});
  check_mentions(error_with("-ksp_type chebyshev -ksp_chebyshev_esteig 0,1"), {"four numbers"});
  check_mentions(error_with("-ksp_type richardson -ksp_richardson_scale 0"), {"not zero"});
}
