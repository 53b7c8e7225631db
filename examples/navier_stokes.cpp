// Kovasznay's flow behind a grid, an exact steady solution of the Navier-Stokes equations, by Picard's iteration on a
// staggered grid. Each step is a nonsymmetric saddle point.
//
// A cell holds u on its left face, v on its lower face, and p. A ring of cells lies around the n x n inner ones, and
// holds the boundary values.
#include <cmath>
#include <iostream>
#include <krait/krait.hpp>
#include <numbers>
#include <vector>

using krait::Index;

constexpr double pi = std::numbers::pi, viscosity = 1.0 / 40;

double stream_function(double x, double y) {
  const double decay = 0.5 / viscosity - std::sqrt(0.25 / (viscosity * viscosity) + 4 * pi * pi);
  return y - std::exp(decay * x) * std::sin(2 * pi * y) / (2 * pi);
}

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const Index n = context.options().integer("n", 100), side = n + 2, step[] = {3, 3 * side};
  const double h = 1 / double(n);
  const krait::Layout layout(context, 3 * side * side, 3);

  // The Stokes part is assembled once. `crosswind` averages the other component of the velocity onto each face.
  krait::CsrMatrix<double> stokes(layout), crosswind(layout);
  std::vector<double> exact, boundary;
  std::vector<Index> inner_faces;
  for (Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) {
    const Index along = row % 3, place[] = {row / 3 % side, row / 3 / side}, p = row - along + 2;
    const double x = h * double(place[0] - 1), y = h * double(place[1] - 1), corner = stream_function(x, y);
    exact.push_back(along == 0   ? (stream_function(x, y + h) - corner) / h
                    : along == 1 ? (corner - stream_function(x + h, y)) / h
                                 : 0);
    const bool is_inner = place[0] >= 1 && place[0] <= n && place[1] >= 1 && place[1] <= n;
    const bool is_fixed = !is_inner || (along < 2 ? place[along] == 1 : place[0] + place[1] == 2);  // One pressure too.
    boundary.push_back(is_fixed ? exact.back() : 0);
    if (is_fixed) {
      stokes.add(row, row, 1);
    } else if (along == 2) {
      for (const Index k : {0, 1}) stokes.add(row, p - 2 + k, h), stokes.add(row, p - 2 + k + step[k], -h);
    } else {
      inner_faces.push_back(row);
      stokes.add(row, row, 4 * viscosity);
      for (const Index to : {step[0], -step[0], step[1], -step[1]}) stokes.add(row, row + to, -viscosity);
      stokes.add(row, p, h), stokes.add(row, p - step[along], -h);
      const Index across = 1 - along, other = p - 2 + across;
      for (const Index to : {Index{0}, step[across], -step[along], step[across] - step[along]})
        crosswind.add(row, other + to, 0.25);
    }
  }
  stokes.assemble();
  crosswind.assemble();

  // The least-squares commutator follows the convection in the Schur complement. With no options, Krait would choose a
  // block preconditioner by itself.
  krait::CsrMatrix<double> A = stokes.clone();
  krait::Solver solver(A,
                       "-ksp_rtol 1e-9 -ksp_initial_guess_nonzero -ksp_gmres_restart 100 -pc_type fieldsplit "
                       "-pc_fieldsplit_detect_saddle_point -pc_fieldsplit_schur_fact_type upper "
                       "-fieldsplit_1_pc_type lsc");
  const krait::Vector<double> b(layout, boundary);
  auto flow = A.right_vector(), across = A.left_vector();
  int steps = 0;
  for (int iterations = 1; iterations > 0 && steps < 50; ++steps) {
    crosswind.apply(flow, across);
    const std::vector<double> wind[] = {flow.local_values(), across.local_values()};
    A.zero();
    for (const Index row : inner_faces) {
      for (const Index k : {0, 1}) {
        const double speed = wind[k == row % 3 ? 0 : 1][row - layout.first()];
        A.add(row, row + step[k], speed * h / 2), A.add(row, row - step[k], -speed * h / 2);
      }
    }
    A.assemble();
    A.axpy(1, stokes);
    const krait::Result result = solver.solve(b, flow);
    if (!result.converged()) throw krait::Error(result.explanation());
    iterations = result.iterations();
  }

  for (Index row = 0; double& entry : flow.write_on_host()) entry = row % 3 == 2 ? 0 : entry - exact[row], ++row;
  const double error = flow.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) std::cout << steps << " steps, largest error in the velocity " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
