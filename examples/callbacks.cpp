// Diffusion on an n x n x n grid, with the program's own preconditioner, monitor and stopping test.
#include <iostream>
#include <krait/krait.hpp>

using Vector = krait::Vector<double>;

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const auto system = krait::gallery<double>(context, "poisson:" + context.options().text("n", "16"));
  const krait::CsrMatrix<double>& A = system.matrix;
  const Vector diagonal = A.diagonal();
  const double target = 1e-8 * system.rhs.norm();

  krait::Solver solver(A, "-ksp_type cg -ksp_norm_type unpreconditioned");
  solver.set_preconditioner({A.row_layout(), [&](const Vector& r, Vector& z) { z.pointwise_divide(r, diagonal); }});
  solver.set_monitor([&](int iteration, double norm) {
    if (context.rank() == 0 && iteration % 10 == 0) std::cout << iteration << ": " << norm << '\n';
  });
  solver.set_stopping_test(
      [&](int, double norm) { return norm < target ? krait::Reason::converged_user : krait::Reason::iterating; });

  Vector x = A.right_vector();
  const krait::Result result = solver.solve(system.rhs, x);
  if (!result.converged()) throw krait::Error(result.explanation());
  if (context.rank() == 0) std::cout << "relative residual " << result.relative_residual() << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
