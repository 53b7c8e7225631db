// -Δu = -4 on the unit square, by linear triangles on n x n cells, with u = x² + y² on the boundary.
// Each rank takes a strip of cells and numbers their nodes by itself, whoever owns them.
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <krait/krait.hpp>
#include <numeric>
#include <vector>

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const krait::Index n = context.options().integer("n", 100), side = n + 1;
  const krait::Layout nodes(context, side * side), strips(context, n);
  const double h = 1.0 / double(n);
  const auto exact = [&](krait::Index node) {
    return std::pow(h * double(node % side), 2) + std::pow(h * std::floor(double(node) / double(side)), 2);
  };

  std::vector<krait::Index> my_nodes((strips.local_size() + 1) * side);
  std::iota(my_nodes.begin(), my_nodes.end(), strips.first() * side);
  const krait::IndexMap map(nodes, my_nodes);

  // Of a right triangle, whose right angle is at its first node.
  const std::array<double, 9> stiffness{1, -0.5, -0.5, -0.5, 0.5, 0, -0.5, 0, 0.5};
  const double load = -4 * h * h / 6;
  krait::CsrMatrix<double> A(nodes);
  auto b = A.left_vector(), u = A.right_vector();
  for (krait::Index cell = 0; cell < strips.local_size() * n; ++cell) {
    const krait::Index k = cell / n * side + cell % n;
    for (const auto& triangle : {map({k, k + 1, k + side}), map({k + side + 1, k + side, k + 1})}) {
      A.add(triangle, triangle, stiffness);
      b.add(triangle, {load, load, load});
    }
  }
  std::vector<krait::Index> boundary;
  for (const krait::Index node : my_nodes) {
    if (node % side % n != 0 && node / side % n != 0) continue;
    boundary.push_back(node);
    u.set(node, exact(node));
  }
  A.assemble();  // Contributions travel to their owners.
  b.assemble();
  u.assemble();
  A.zero_rows_and_columns(boundary, 1, u, b);

  const krait::Result result = krait::Solver(A, "-ksp_rtol 1e-12").solve(b, u);
  if (!result.converged()) throw krait::Error(result.explanation());

  // On this mesh the method is exact at the nodes.
  std::vector<double> mine(map.size());
  u.gather(map, mine);
  double error = 0;
  for (krait::Index k = 0; k < map.size(); ++k) error = std::max(error, std::abs(mine[k] - exact(map(k))));
  error = krait::Vector<double>(krait::Layout::from_local_size(context, 1), {&error, 1}).max();
  if (context.rank() == 0) std::cout << result.iterations() << " iterations, largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
