// A pressure solve with no flow through any wall, on n x n cells. The pressure is known up to a constant only.
#include <cmath>
#include <iostream>
#include <krait/krait.hpp>
#include <numbers>
#include <vector>

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const krait::Index n = context.options().integer("n", 100);
  const krait::Layout layout(context, n * n);

  // Cosines are eigenvectors of the discrete operator, so the answer is known.
  const double angle = std::numbers::pi / double(n);
  const auto wave = [&](int k, krait::Index i) { return std::cos(k * angle * (double(i) + 0.5)); };
  const auto eigenvalue = [&](int k) { return 2 - 2 * std::cos(k * angle); };

  std::vector<krait::Index> offsets{0}, columns;
  std::vector<double> values, source, exact;
  for (krait::Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) {
    const auto couple = [&](krait::Index other) {  // The repeats on the diagonal are summed.
      columns.insert(columns.end(), {row, other});
      values.insert(values.end(), {1, -1});
    };
    const krait::Index i = row % n, j = row / n;
    if (i > 0) couple(row - 1);
    if (i < n - 1) couple(row + 1);
    if (j > 0) couple(row - n);
    if (j < n - 1) couple(row + n);
    offsets.push_back(std::ssize(columns));
    exact.push_back(wave(1, i) + wave(3, j));
    source.push_back(eigenvalue(1) * wave(1, i) + eigenvalue(3) * wave(3, j) + 0.01);  // With a net inflow.
  }
  krait::CsrMatrix<double> A(layout, {offsets, columns, values});
  auto b = krait::Vector<double>::borrow(layout, source.data(), krait::MemorySpace::host);

  const auto constants = krait::NullSpace<double>::constant(layout);
  A.set_null_space(constants);  // The pressure's mean stays zero.
  constants.remove_from(b);     // No pressure can balance the net inflow.

  auto pressure = A.right_vector();
  const krait::Result result = krait::Solver(A, "-ksp_rtol 1e-10").solve(b, pressure);
  if (!result.converged()) throw krait::Error(result.explanation());

  pressure.axpy(-1, {layout, exact});
  const double error = pressure.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) std::cout << result.iterations() << " iterations, largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
