// -u_xx - u_yy = f on the unit square, with u = 0 on its edge. Each rank assembles its own rows.
//
//   mpirun -n 4 krait-example-poisson -n 500
#include <iostream>
#include <krait/krait.hpp>
#include <vector>

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const krait::Index n = context.options().integer("n", 100);  // Inner grid points along a side.
  const double h = 1.0 / double(n + 1);
  const krait::Layout layout(context, n * n);

  std::vector<krait::Index> offsets{0}, columns;
  std::vector<double> values, f, u;
  for (krait::Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) {
    const auto add = [&](krait::Index column, double weight) {
      columns.push_back(column);
      values.push_back(weight / (h * h));
    };
    const krait::Index i = row % n, j = row / n;
    add(row, 4);
    if (i > 0) add(row - 1, -1);
    if (i < n - 1) add(row + 1, -1);
    if (j > 0) add(row - n, -1);
    if (j < n - 1) add(row + n, -1);
    offsets.push_back(std::ssize(columns));

    // The five-point stencil is exact for this u, so the only error is the solver's.
    const double x = double(i + 1) * h, y = double(j + 1) * h;
    u.push_back(x * (1 - x) * y * (1 - y));
    f.push_back(2 * (x * (1 - x) + y * (1 - y)));
  }
  const krait::CsrMatrix<double> A(layout, {offsets, columns, values});

  // With no method named, Krait chooses one and stops on the true residual.
  krait::Solver solver(A, "-ksp_rtol 1e-9");
  auto solution = A.right_vector();
  const krait::Result result = solver.solve({layout, f}, solution);

  solution.axpy(-1, {layout, u});
  const double error = solution.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) {
    std::cout << result.iterations() << " iterations on " << context.ranks() << " rank(s), largest error " << error
              << '\n';
    if (!result.converged()) std::cerr << result.explanation() << '\n';
  }
  return result.converged() ? 0 : 1;
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 2;
}
