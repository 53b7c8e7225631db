// No valid input sets off a program's floating-point traps. The contract suite runs under them too.
#include "support/traps.hpp"

#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;

TEST_CASE_METHOD(Traps, "No method traps on b = 0, or on a system that it solves exactly") {
  std::vector<std::string> solvers = all_solvers();
  solvers.insert(solvers.end(), {"", "-ksp_type preonly -pc_type lu"});
  for (const std::string& options : solvers) {
    CAPTURE(options);
    const Matrix A = fit_for(options, distribute(diagonal(Values(12, 2))));
    krait::Solver solver(A, options);
    Vector x = A.right_vector();
    CHECK(solver.solve(A.left_vector(), x).converged());
    CHECK(solver.solve(distribute(Values(12, 1), x.layout()), x).converged());
  }
  CHECK(fegetexcept() == usual);
}

TEST_CASE_METHOD(Traps, "Squares that overflow, and a method that diverges, trap on no thread") {
  Vector huge(krait::Layout(context(), 1000000));
  huge.fill(1e200);
  CHECK(near(huge.norm(), 1e203, 1e-10));

  const Matrix A = distribute(tridiagonal(20));
  Vector x = A.right_vector();
  krait::Solver solver(A, "-ksp_type richardson -pc_type none -ksp_richardson_scale 1e30 -ksp_divtol inf");
  CHECK(solver.solve(distribute(Values(20, 1), x.layout()), x).reason() == krait::Reason::diverged_nanorinf);
}

TEST_CASE("Traps that a program turns on between two calls are masked, and then restored") {
  Vector huge(krait::Layout(context(), 100));
  huge.fill(1e200);
  for (int turn = 0; turn < 3; ++turn) {
    CHECK(near(huge.norm(), 1e201, 1e-10));
    CHECK(fegetexcept() == 0);
    const Traps traps;
    CHECK(near(huge.norm(), 1e201, 1e-10));
    CHECK(fegetexcept() == Traps::usual);
  }
}

TEST_CASE_METHOD(Traps, "The program's callbacks run under its own traps") {
  const Matrix A = distribute(tridiagonal(20));
  std::vector<int> seen;
  krait::Solver solver(krait::Operator<double>(A.row_layout(), [&](const Vector& x, Vector& y) {
    seen.push_back(fegetexcept());
    A.apply(x, y);
    seen.push_back(fegetexcept());
  }));
  solver.set_monitor([&](int, double) { seen.push_back(fegetexcept()); });
  Vector x = A.right_vector();
  CHECK(solver.solve(distribute(Values(20, 1), x.layout()), x).converged());
  CHECK(solver.solve(A.left_vector(), x).converged());
  REQUIRE_FALSE(seen.empty());
  CHECK(std::ranges::count(seen, usual) == std::ssize(seen));
}
