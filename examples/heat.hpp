// Heat conduction on n x n points between cold walls, by implicit Euler steps, with a conductivity that changes in
// time. heat.cu computes each step's matrix on the GPU, and heat.cpp on the CPU; all else is here.
#pragma once

#include <cmath>
#include <iostream>
#include <krait/krait.hpp>
#include <numbers>
#include <vector>

// Each point has five entries of I + dt K: its own and its four neighbours'.
constexpr int entries_per_point = 5;

// refresh(A, points, rate) gives A its values, where rate is dt k / h².
template <class Refresh>
void conduct_heat(const krait::Context& context, Refresh refresh) {
  const krait::Index n = context.options().integer("n", 100), steps = context.options().integer("steps", 100);
  const krait::Layout layout(context, n * n);
  const double angle = std::numbers::pi / double(n + 1);
  const auto wave = [&](int k, krait::Index i) { return std::sin(k * angle * double(i + 1)); };
  const auto eigenvalue = [&](int k) { return 2 - 2 * std::cos(k * angle); };

  std::vector<krait::Index> rows, columns;
  std::vector<double> slow, fast;
  for (krait::Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) {
    const krait::Index i = row % n, j = row / n, wall = -1;  // A negative index drops its entry.
    rows.insert(rows.end(), entries_per_point, row);
    columns.insert(columns.end(), {row, i > 0 ? row - 1 : wall, i < n - 1 ? row + 1 : wall, j > 0 ? row - n : wall,
                                   j < n - 1 ? row + n : wall});
    slow.push_back(wave(1, i) * wave(1, j));
    fast.push_back(wave(2, i) * wave(3, j));
  }
  krait::CsrMatrix<double> A(layout);
  A.set_coo_pattern({rows, columns});

  // The start is the sum of two eigenvectors, each of which a step shrinks by a factor that is known.
  krait::Vector<double> slow_part(layout, slow), fast_part(layout, fast), temperature(layout), before(layout);
  temperature.waxpy(1, slow_part, fast_part);
  krait::Solver solver(A, "-ksp_rtol 1e-12 -ksp_initial_guess_nonzero -ksp_error_if_not_converged");
  int iterations = 0;
  for (krait::Index step = 0; step < steps; ++step) {
    const double rate = 1 + 0.5 * std::sin(0.1 * double(step));
    refresh(A, layout.local_size(), rate);
    before.copy_from(temperature);
    iterations += solver.solve(before, temperature).iterations();
    slow_part.scale(1 / (1 + rate * 2 * eigenvalue(1)));
    fast_part.scale(1 / (1 + rate * (eigenvalue(2) + eigenvalue(3))));
  }

  temperature.multi_axpy({-1, -1}, {slow_part, fast_part});
  const double error = temperature.norm() / slow_part.norm();
  if (context.rank() == 0)
    std::cout << steps << " steps, " << iterations << " iterations, relative error " << error << '\n';
}
