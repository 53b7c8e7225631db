// Geometric multigrid for Poisson's equation on a square, with the program's own prolongations between nested grids.
#include <cmath>
#include <iostream>
#include <krait/krait.hpp>
#include <numbers>
#include <vector>

namespace {

using krait::Index;
using Matrix = krait::CsrMatrix<double>;

// Calls add(row, i, j) for this rank's points of an n x n grid.
template <class Add>
void for_each_point(const krait::Layout& layout, Index n, const Add& add) {
  for (Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) add(row, row % n, row / n);
}

// Bilinear interpolation onto the n x n interior points of a grid, from every second one of them.
Matrix prolongation(const krait::Context& context, Index n) {
  const Index m = n / 2;
  Matrix P(krait::Layout(context, n * n), krait::Layout(context, m * m));
  for_each_point(P.row_layout(), n, [&](Index row, Index i, Index j) {
    // A point of both grids is its own neighbour on either side.
    for (const Index ci : {(i + 1) / 2 - 1, i / 2}) {
      for (const Index cj : {(j + 1) / 2 - 1, j / 2}) {
        if (ci >= 0 && ci < m && cj >= 0 && cj < m) P.add(row, cj * m + ci, 0.25);
      }
    }
  });
  P.assemble();
  return P;
}

}  // namespace

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const Index n = (Index{1} << context.options().integer("refinements", 8)) - 1;
  const krait::Layout layout(context, n * n);

  // A product of sines is an eigenvector of the five-point stencil, so the answer is known.
  const double angle = std::numbers::pi / double(n + 1);
  Matrix A(layout, layout);
  std::vector<double> exact;
  for_each_point(layout, n, [&](Index row, Index i, Index j) {
    A.add(row, row, 4);
    if (i > 0) A.add(row, row - 1, -1);
    if (i < n - 1) A.add(row, row + 1, -1);
    if (j > 0) A.add(row, row - n, -1);
    if (j < n - 1) A.add(row, row + n, -1);
    exact.push_back(std::sin(angle * double(i + 1)) * std::sin(angle * double(j + 1)));
  });
  A.assemble();
  krait::Vector<double> b(layout, exact);
  b.scale(4 - 4 * std::cos(angle));

  std::vector<Matrix> prolongations;  // From the finest grid down.
  for (Index side = n; side > 7; side /= 2) prolongations.push_back(prolongation(context, side));
  A.set_prolongations(prolongations);
  auto x = A.right_vector();
  const krait::Result result = krait::Solver(A, "-pc_type mg -ksp_rtol 1e-9").solve(b, x);
  if (!result.converged()) throw krait::Error(result.explanation());

  x.axpy(-1, {layout, exact});
  const double error = x.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) std::cout << result.iterations() << " iterations, largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
