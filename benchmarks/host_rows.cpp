// The job of a simulation code: each rank has assembled its rows on the host, and takes x back there.
#include "bench.hpp"
#include "print.hpp"

namespace bench {
namespace {

using krait::detail::runtime;

struct OwnRows {
  krait::Layout layout;
  std::vector<int> offsets, columns;
  std::vector<double> values, b;
};

OwnRows assembled(const krait::Context& context, const std::string& problem) {
  const auto on_host = [](const Matrix& A, const Vector& b) {
    krait::HostRows<double> rows = A.read_rows();
    return OwnRows{A.row_layout(),
                   {rows.offsets.begin(), rows.offsets.end()},
                   {rows.columns.begin(), rows.columns.end()},
                   std::move(rows.values),
                   b.local_values()};
  };
  if (problem.ends_with(".petsc")) {
    const auto [A, b] = krait::read_system<double>(context, problem);
    return on_host(A, b.value());
  }
  const auto [A, b] = krait::gallery<double>(context, problem);
  return on_host(A, b);
}

double device_bytes(const krait::Context& context) {
  const krait::detail::Runtime& all = runtime(context);
  const krait::detail::Device* card = all.group ? all.group->card_if_open() : all.device.get();
  return all.comm->allreduce(card ? double(card->peak_bytes()) : 0);
}

struct Times {
  double matrix, first, step;
  int iterations;

  bool operator<(const Times& other) const { return matrix + first < other.matrix + other.first; }
};

Times run(OwnRows& own) {
  const krait::Context& context = own.layout.context();
  std::vector<double> solution(own.b.size());
  std::optional<Matrix> A;
  std::optional<krait::Solver<double>> solver;
  Times times{};
  const auto solve = [&] {
    Vector x = Vector::borrow(own.layout, solution.data());
    times.iterations = solver.value().solve(Vector::borrow(own.layout, own.b.data()), x).iterations();
  };
  times.matrix = seconds_of(context, [&] {
    A.emplace(own.layout, krait::CsrArrays<double>{own.offsets, own.columns, own.values});
  });
  times.first =
      seconds_of(context, [&] { solver.emplace(A.value(), "-ksp_rtol 1e-6 -ksp_error_if_not_converged"), solve(); });
  std::vector<double> steps(3);
  for (double& seconds : steps) {
    for (double& value : own.values) value *= 1.01;
    for (double& value : own.b) value *= 1.02;
    seconds = seconds_of(context, [&] { A.value().set_values(own.values), solve(); });
  }
  times.step = median(steps);
  return times;
}

}  // namespace

void host_rows_table(const krait::Context& context, const std::vector<std::string>& problems) {
  print(
      "\n| Problem | Ranks | Making the matrix, ms | Set-up and solve, ms | Both | New values and b, ms | Iterations | "
      "Peak on the back end, MB |\n|---|---|---|---|---|---|---|---|\n");
  for (const std::string& problem : problems) {
    OwnRows own = assembled(context, problem);
    context.reset_peak_memory();
    const Times best = std::min({run(own), run(own), run(own)});
    print("| {} | {} | {} | {} | {} | {} | {} | {:.0f} |\n", problem, context.ranks(), milliseconds(best.matrix),
          milliseconds(best.first), milliseconds(best.matrix + best.first), milliseconds(best.step), best.iterations,
          device_bytes(context) / 1e6);
  }
}

}  // namespace bench
