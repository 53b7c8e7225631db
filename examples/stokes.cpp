// Stokes flow in a closed box of n x n cells, on a staggered grid: a saddle point, for -pc_type fieldsplit.
//
// A cell holds u on its left face, v on its lower face, and p. The faces in the walls have the equation u = 0.
#include <cmath>
#include <iostream>
#include <krait/krait.hpp>
#include <vector>

using krait::Index;

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  const Index n = context.options().integer("n", 100);
  const krait::Layout layout(context, 3 * n * n, 3);

  krait::CsrMatrix<double> A(layout);
  std::vector<Index> velocities, pressures;
  std::vector<double> exact, constant_pressure;
  for (Index cell = layout.first() / 3; cell < (layout.first() + layout.local_size()) / 3; ++cell) {
    const Index place[] = {cell % n, cell / n}, step[] = {3, 3 * n}, p = 3 * cell + 2;
    for (const int along : {0, 1}) {
      const int across = 1 - along;
      const Index u = 3 * cell + along;
      const bool is_wall = place[along] == 0;
      velocities.push_back(u);
      exact.push_back(is_wall ? 0 : std::sin(6.0 * double(place[across]) / double(n)));

      // -Laplace u + grad p = f. Beyond a wall that it runs along, u is mirrored.
      A.add(u, u, 4);
      if (is_wall) continue;
      if (place[along] > 1) A.add(u, u - step[along], -1);
      if (place[along] < n - 1) A.add(u, u + step[along], -1);
      place[across] > 0 ? A.add(u, u - step[across], -1) : A.add(u, u, 1);
      place[across] < n - 1 ? A.add(u, u + step[across], -1) : A.add(u, u, 1);

      // div u = g, where the divergence is minus the gradient's transpose.
      for (const auto& [row, sign] : {std::pair{p, 1.0}, {p - step[along], -1.0}}) {
        A.add(u, row, sign);
        A.add(row, u, -sign);
      }
    }
    pressures.push_back(p);
    exact.push_back((double(place[0]) + 0.5) / double(n) - 0.5);
    constant_pressure.insert(constant_pressure.end(), {0, 0, 1});
  }
  A.assemble();
  A.set_fields({{"velocity", velocities}, {"pressure", pressures}});
  const krait::Vector<double> constant(layout, constant_pressure), solution(layout, exact);
  A.set_null_space(krait::NullSpace<double>({constant}));

  auto b = A.left_vector(), x = A.right_vector();
  A.apply(solution, b);

  // One multigrid cycle stands for the velocity's inverse. The Schur complement is close to the pressure's mass
  // matrix, and so to its own diagonal. So the iterations grow only slowly with n.
  krait::Solver solver(A,
                       "-ksp_rtol 1e-10 -pc_type fieldsplit -pc_fieldsplit_type schur "
                       "-pc_fieldsplit_schur_fact_type upper -fieldsplit_velocity_pc_type gamg "
                       "-pc_fieldsplit_schur_precondition self -fieldsplit_pressure_pc_type jacobi");
  const krait::Result result = solver.solve(b, x);
  if (!result.converged()) throw krait::Error(result.explanation());

  x.axpy(-1, solution);
  const double error = x.norm(krait::VectorNorm::infinity);
  if (context.rank() == 0) std::cout << result.iterations() << " iterations, largest error " << error << '\n';
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
