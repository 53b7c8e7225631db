// Solves A x = 1 for the matrix in a file:  mpirun -n 4 krait-example-first A.mtx -pc_type gamg -ksp_rtol 1e-8
#include <iostream>
#include <krait/krait.hpp>

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);  // MPI, the GPU if there is one, and the options.
  if (context.options().arguments().empty()) throw krait::Error("name a Matrix Market file");
  const auto A = krait::read_matrix<double>(context, context.options().arguments()[0]);
  auto b = A.left_vector(), x = A.right_vector();
  b.fill(1);

  const krait::Result result = krait::Solver(A).solve(b, x);
  if (!result.converged()) throw krait::Error(result.explanation());
  if (context.rank() == 0) std::cout << "relative residual " << result.relative_residual() << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
