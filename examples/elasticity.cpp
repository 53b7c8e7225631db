// A plate of n x n cells, each two linear triangles, whose edge is stretched and sheared. Multigrid solves for the
// inside.
#include <array>
#include <iostream>
#include <krait/krait.hpp>
#include <vector>

// Of a triangle whose shape functions have these gradients, for Lamé's constants 2 and 1.
std::array<double, 36> stiffness(const std::array<std::array<double, 2>, 3>& gradients) {
  std::array<double, 36> block{};
  for (int entry = 0; entry < 36; ++entry) {
    const auto &a = gradients[entry / 12], &b = gradients[entry % 6 / 2];
    const int i = entry / 6 % 2, j = entry % 2;
    block[entry] = (2 * a[i] * b[j] + a[j] * b[i] + (i == j ? a[0] * b[0] + a[1] * b[1] : 0)) / 2;
  }
  return block;
}

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const krait::Index n = context.options().integer("n", 200), side = n + 1;
  const krait::Layout layout(context, 2 * side * side, 2);  // A node's two displacements stand together.

  // Turning a triangle half round leaves its stiffness as it is.
  const auto block = stiffness({{{-1, -1}, {1, 0}, {0, 1}}});
  krait::CsrMatrix<double> A(layout);
  const auto add_triangle = [&](krait::Index a, krait::Index b, krait::Index c) {
    const std::array rows{2 * a, 2 * a + 1, 2 * b, 2 * b + 1, 2 * c, 2 * c + 1};
    A.add(rows, rows, block);
  };
  std::vector<double> coordinates, exact;
  std::vector<krait::Index> edge;
  for (krait::Index node = layout.first() / 2; node < (layout.first() + layout.local_size()) / 2; ++node) {
    const krait::Index x = node % side, y = node / side;
    coordinates.insert(coordinates.end(), {double(x), double(y)});
    exact.insert(exact.end(), {double(x + 2 * y) / double(n), -double(y) / double(n)});  // A uniform strain.
    if (x % n == 0 || y % n == 0) edge.insert(edge.end(), {2 * node, 2 * node + 1});
    if (x == n || y == n) continue;
    add_triangle(node, node + 1, node + side);
    add_triangle(node + side + 1, node + side, node + 1);
  }
  A.assemble();
  const krait::Vector<double> expected(layout, exact);
  auto b = A.left_vector(), u = A.right_vector();
  A.zero_rows_and_columns(edge, 1, expected, b);

  // The motions that cost no energy are what the coarse levels must be able to represent.
  A.set_near_null_space(krait::NullSpace<double>::rigid_body_modes({layout, coordinates}, 2));
  const krait::Result result = krait::Solver(A, "-pc_type gamg -ksp_rtol 1e-11").solve(b, u);
  if (!result.converged()) throw krait::Error(result.explanation());

  u.axpy(-1, expected);
  const double error = u.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) std::cout << result.iterations() << " iterations, largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
