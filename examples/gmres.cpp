// Solves a nonsymmetric system from a Matrix Market file with GMRES: roughly at first, then on from that answer.
//
//   krait-example-gmres examples/data/channel.mtx -ksp_gmres_restart 10 -ksp_converged_reason
#include <iostream>
#include <krait/krait.hpp>

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  if (context.options().arguments().empty()) throw krait::Error("usage: krait-example-gmres MATRIX [options]");
  const auto A = krait::read_matrix<double>(context, context.options().arguments()[0]);
  auto b = A.left_vector();
  auto x = A.right_vector();
  b.fill(1);

  // From the right, the norm that GMRES minimises is that of the true residual.
  krait::Solver solver(A, "-ksp_type gmres -pc_type jacobi -ksp_pc_side right -ksp_initial_guess_nonzero");
  for (const double tolerance : {1e-4, 1e-10}) {
    solver.set_options(krait::Options().set("ksp_rtol", tolerance));
    const krait::Result result = solver.solve(b, x);
    if (context.rank() == 0) {
      std::cout << result.iterations() << " iterations, relative residual " << result.relative_residual() << '\n';
      if (!result.converged()) std::cerr << result.explanation() << '\n';
    }
    if (!result.converged()) return 1;
  }
  return 0;
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 2;
}
