// The potentials of eight point sources on an n x n x n grid: several right-hand sides in one solve.
#include <algorithm>
#include <iostream>
#include <krait/krait.hpp>
#include <vector>

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const auto A = krait::gallery<double>(context, "poisson:" + context.options().text("n", "32")).matrix;
  krait::Solver solver(A, "-ksp_rtol 1e-10 -ksp_error_if_not_converged");

  std::vector<krait::Vector<double>> b, x;
  for (int source = 0; source < 8; ++source) {
    b.push_back(A.left_vector());
    x.push_back(A.right_vector());
    if (context.rank() == 0) b.back().set(source * A.rows() / 8, 1);
    b.back().assemble();
  }
  const std::vector<krait::Result> results = solver.solve(b, x);

  const double largest = std::ranges::max(results, {}, &krait::Result::relative_residual).relative_residual();
  if (context.rank() == 0) std::cout << results.size() << " solutions, largest relative residual " << largest << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
