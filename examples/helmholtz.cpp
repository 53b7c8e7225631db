// -u'' - k^2 u = 0 in a damping medium: a wave enters at the left and leaves at the right without reflection.
#include <complex>
#include <iostream>
#include <krait/krait.hpp>
#include <vector>

using Complex = std::complex<double>;

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const krait::Index n = context.options().integer("n", 200);
  const krait::Layout layout(context, n);

  // On the grid, the wave is u[i] = z^(i + 1), where z + 1/z = 2 - (k h)^2.
  const Complex z = std::exp(Complex(-3, 20) / double(n));

  std::vector<krait::Index> offsets{0}, columns;
  std::vector<Complex> values;
  for (krait::Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) {
    const auto add = [&](krait::Index column, Complex value) {
      columns.push_back(column);
      values.push_back(value);
    };
    add(row, z + 1.0 / z);
    if (row > 0) add(row - 1, -1);
    if (row < n - 1) add(row + 1, -1);
    if (row == n - 1) add(row, -z);  // The outgoing wave.
    offsets.push_back(std::ssize(columns));
  }
  const krait::CsrMatrix<Complex> A(layout, {offsets, columns, values});
  auto b = A.left_vector(), u = A.right_vector();
  if (layout.owner(0) == context.rank()) b.write_on_host()[0] = 1;

  // The matrix is symmetric but not Hermitian, so Krait chooses GMRES.
  krait::Solver solver(A, krait::Options("-ksp_rtol 1e-10").set("ksp_gmres_restart", n));
  const krait::Result result = solver.solve(b, u);
  if (!result.converged()) throw krait::Error(result.explanation());

  for (krait::Index row = layout.first(); Complex & entry : u.write_on_host()) entry -= std::pow(z, double(++row));
  const double error = u.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) std::cout << result.iterations() << " iterations, largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
