// What a solve asks of the network and the launcher, counted on real ranks. Each owns a cube of a Poisson problem.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench.hpp"
#include "exec/terms.hpp"
#include "print.hpp"
#include "scaling.hpp"

namespace bench {
namespace {

using krait::Index;

// Numbered cube by cube, as an application's mesh would be.
Matrix poisson_in_cubes(const krait::Context& context, Index n) {
  const std::array<int, 3> cubes = grid_of(context.ranks());
  const auto number_of = [&](const std::array<Index, 3>& at) {
    const Index cube = at[0] / n + cubes[0] * (at[1] / n + cubes[1] * (at[2] / n));
    return cube * n * n * n + at[0] % n + n * (at[1] % n + n * (at[2] % n));
  };
  const Index rank = context.rank();
  const std::array corner{rank % cubes[0] * n, rank / cubes[0] % cubes[1] * n, rank / cubes[0] / cubes[1] * n};
  krait::HostRows<double> rows{{0}};
  for (Index i = 0; i < n * n * n; ++i) {
    const std::array at{corner[0] + i % n, corner[1] + i / n % n, corner[2] + i / n / n};
    rows.columns.push_back(number_of(at));
    rows.values.push_back(6);
    for (int side = 0; side < 6; ++side) {
      std::array other = at;
      const Index moved = other[side / 2] += side % 2 == 0 ? -1 : 1;
      if (moved < 0 || moved == cubes[side / 2] * n) continue;
      rows.columns.push_back(number_of(other));
      rows.values.push_back(-1);
    }
    rows.offsets.push_back(std::ssize(rows.columns));
  }
  return {krait::Layout::from_local_size(context, n * n * n), {rows.offsets, rows.columns, rows.values}};
}

Counts counts_of(const krait::Context& context, const std::function<void()>& work) {
  const krait::detail::Device& device = krait::detail::device_of(context);
  const auto now = [&] {
    const auto [exchanges, messages, bytes, reductions] = device.comm().traffic();
    return Counts{double(exchanges), double(messages), double(bytes), double(reductions), double(device.kernels())};
  };
  const Counts before = now();
  work();
  return now() - before;
}

void print_row(const krait::Context& context, const std::string& name, const Counts& own, const Counts& predicted) {
  const auto cell = [&](double Counts::*count) {
    const double most =
        krait::detail::runtime(context).comm->allreduce(krait::detail::Largest<double>{own.*count}).value;
    return fmt::format("{:.0f} ({:.0f})", most, predicted.*count);
  };
  const std::array cells{cell(&Counts::exchanges), cell(&Counts::messages), cell(&Counts::bytes),
                         cell(&Counts::reductions), cell(&Counts::kernels)};
  print("| {} | {} | {} |\n", name, context.ranks(), fmt::to_string(fmt::join(cells, " | ")));
}

}  // namespace

void count_table(const krait::Context& context, Index side) {
  print("| Work | Ranks | Exchanges | Messages | Bytes | Reductions | Kernels |\n|---|---|---|---|---|---|---|\n");
  const Matrix A = poisson_in_cubes(context, side);
  const Vector b = random_vector(A.row_layout());
  Vector x = A.right_vector();
  const Job job{context.ranks(), double(side), context.backend() == "cuda" ? 10000.0 : 200.0};
  for (const std::string type : {"jacobi", "gamg"}) {
    krait::Solver solver(A, "-ksp_type cg -ksp_norm_type none -pc_type " + type);
    const Counts set_up = counts_of(context, [&] { solver.set_up(); });
    const auto solve = [&](int iterations) {
      solver.set_options(krait::Options().set("ksp_max_it", iterations));
      return counts_of(context, [&] { (void)solver.solve(b, x); });
    };
    solve(1);
    const Counts shorter = solve(1), iteration = solve(2) - shorter;
    print_row(context, "CG, " + type, iteration,
              type == "gamg" ? multigrid_iteration(job).counts : jacobi_iteration(job).counts);
    if (type == "gamg") print_row(context, "Set-up", set_up, multigrid_set_up(job).counts);
  }
}

}  // namespace bench
