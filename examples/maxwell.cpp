// curl curl E + sigma E = f in a perfectly conducting box, with edge elements on n x n x n cubes and a lumped mass.
// Given the discrete gradient, Krait chooses -pc_type ams.
//
// A node holds the three edges that start at it. Those in the walls, and those beyond them, have the equation E = 0.
#include <cmath>
#include <iostream>
#include <krait/krait.hpp>
#include <numbers>
#include <vector>

using krait::Index;

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const Index n = context.options().integer("n", 40), step[] = {1, n + 1, (n + 1) * (n + 1)};
  const double h = 1 / double(n), sigma = context.options().real("sigma", 1), pi = std::numbers::pi;
  const krait::Layout nodes(context, step[2] * (n + 1));
  const krait::Layout edges = krait::Layout::from_local_size(context, 3 * nodes.local_size());

  krait::CsrMatrix<double> A(edges), G(edges, nodes);
  std::vector<double> coordinates, exact, load;
  std::vector<Index> walls;
  for (Index node = nodes.first(); node < nodes.first() + nodes.local_size(); ++node) {
    const auto place = [&](int direction) { return node / step[direction] % (n + 1); };
    const auto wave = [&](int direction, Index ahead = 0) {
      return std::sin(pi * h * double(place(direction) + ahead));
    };
    for (int d = 0; d < 3; ++d) {
      const int e = (d + 1) % 3, f = (d + 2) % 3;
      const Index edge = 3 * node + d;
      coordinates.push_back(h * double(place(d)));
      if (place(d) < n) G.add(edge, node, -1), G.add(edge, node + step[d], 1);
      A.add(edge, edge, sigma * h * h);

      // The square of the circulation around the face between directions d and e.
      if (place(d) < n && place(e) < n) {
        const std::vector<Index> rim{edge, 3 * (node + step[d]) + e, 3 * (node + step[e]) + d, 3 * node + e};
        A.add(rim, rim, {1, 1, -1, -1, 1, 1, -1, -1, -1, -1, 1, 1, -1, -1, 1, 1});
      }

      // The answer is an eigenvector of the curl plus a gradient, which has no curl.
      const bool is_wall = place(d) == n || place(e) % n == 0 || place(f) % n == 0;
      if (is_wall) walls.push_back(edge);
      const double swirl = is_wall ? 0 : h * wave(e) * wave(f), slope = (wave(d, 1) - wave(d)) * swirl / h;
      exact.push_back(swirl + slope);
      load.push_back((4 - 4 * std::cos(pi * h)) * swirl + sigma * h * h * exact.back());
    }
  }
  A.assemble();
  G.assemble();
  A.zero_rows_and_columns(walls);
  A.set_discrete_gradient(G, krait::Vector<double>(edges, coordinates));

  auto E = A.right_vector();
  krait::Solver solver(A, "-ksp_rtol 1e-10");
  const krait::Result result = solver.solve(krait::Vector<double>(edges, load), E);
  if (!result.converged()) throw krait::Error(result.explanation());

  E.axpy(-1, krait::Vector<double>(edges, exact));
  const double error = E.norm(krait::VectorNorm::infinity) / h;
  const std::string type = solver.pc_type();
  if (context.rank() == 0)
    std::cout << result.iterations() << " iterations with " << type << ", largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
