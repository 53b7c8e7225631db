// Solves a symmetric positive definite system from a Matrix Market file with conjugate gradients.
//
//   krait-example-cg examples/data/plate.mtx -ksp_monitor
#include <iostream>
#include <krait/krait.hpp>

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);  // MPI, the GPU if there is one, and the options.
  if (context.options().arguments().empty()) throw krait::Error("usage: krait-example-cg MATRIX [options]");
  const auto A = krait::read_matrix<double>(context, context.options().arguments()[0]);

  // b = A 1, so that the solution is known.
  auto ones = A.right_vector();
  auto b = A.left_vector();
  ones.fill(1);
  A.apply(ones, b);

  // The command line overrides these options.
  krait::Solver solver(A, "-ksp_type cg -pc_type jacobi -ksp_rtol 1e-10");
  auto x = A.right_vector();
  const krait::Result result = solver.solve(b, x);

  x.axpy(-1, ones);
  const double error = x.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) {
    std::cout << result.iterations() << " iterations, largest error " << error << '\n';
    if (!result.converged()) std::cerr << result.explanation() << '\n';
  }
  return result.converged() ? 0 : 1;
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 2;
}
