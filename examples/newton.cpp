// Newton's method for L u + u^3 = f, where L is the Laplacian. The Jacobian L + 3 u^2 is never assembled.
#include <iostream>
#include <krait/krait.hpp>
#include <string>

using Vector = krait::Vector<double>;

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const auto system = krait::gallery<double>(context, "poisson:" + context.options().text("n", "32"));
  const krait::CsrMatrix<double>& L = system.matrix;
  const Vector& exact = system.rhs;  // Any vector will do.
  Vector u = L.right_vector(), f = L.left_vector(), work = L.left_vector();

  // y = L x + factor v^2 x
  const auto laplace_plus = [&](double factor, const Vector& v, const Vector& x, Vector& y) {
    L.apply(x, y);
    work.pointwise_multiply(v, v);
    work.pointwise_multiply(work, x);
    y.axpy(factor, work);
  };
  laplace_plus(1, exact, exact, f);

  const krait::Operator<double> jacobian(L.row_layout(), [&](const Vector& x, Vector& y) { laplace_plus(3, u, x, y); });
  krait::Solver solver(jacobian, "-ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-3");
  solver.set_preconditioner(krait::Preconditioner(L));  // From a matrix that is close enough.

  Vector residual = L.left_vector(), step = L.right_vector();
  for (int iteration = 0; iteration < 20; ++iteration) {
    laplace_plus(1, u, u, residual);
    residual.aypx(-1, f);
    const double relative = residual.norm() / f.norm();
    if (context.rank() == 0) std::cout << "step " << iteration << ": residual " << relative << '\n';
    if (relative < 1e-12) break;
    const krait::Result result = solver.solve(residual, step);
    if (!result.converged()) throw krait::Error(result.explanation());
    u.axpy(1, step);
  }
  u.axpy(-1, exact);
  const double error = u.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) std::cout << "largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
