// What the distributed path itself costs. One rank sends the couplings across one plane of the grid through a halo to
// itself, and its sums through the transport. Nothing travels, so what is left is packing, waiting and launching.
#include "bench.hpp"
#include "linalg/assembly/plan.hpp"
#include "linalg/matrix/matrix.hpp"
#include "print.hpp"

namespace bench {
namespace {

using namespace krait::detail;
using krait::Index;

Matrix with_halo(const Matrix& A) {
  Device& device = device_of(A.context());
  const krait::HostRows<double> rows = A.read_rows();
  const Index middle = A.rows() / 2;
  std::vector<Offset> offsets{0};
  std::vector<Local> columns;
  std::vector<double> values, remote_values;
  std::vector<PlacedEntry> remote;
  for (Index row = 0; row < A.rows(); ++row) {
    for (Index k = rows.offsets[row]; k < rows.offsets[row + 1]; ++k) {
      const bool crosses = (row < middle) != (rows.columns[k] < middle);
      crosses ? remote.push_back({0, row, rows.columns[k]}) : columns.push_back(static_cast<Local>(rows.columns[k]));
      (crosses ? remote_values : values).push_back(rows.values[k]);
    }
    offsets.push_back(static_cast<Offset>(columns.size()));
  }
  values.insert(values.end(), remote_values.begin(), remote_values.end());
  BlockPattern local{Local(A.rows()),
                     Local(A.rows()),
                     matrix_of(A).local().longest_row,
                     {device, offsets, "a matrix"},
                     {device, columns, "a matrix"}};
  Matrix split(A.row_layout());
  matrix_of(split).replace(
      {pattern_of(A.row_layout(), A.row_layout(), std::move(local), remote), {device, values, "a matrix"}});
  require_same_product("the matrix with a halo", split, A);
  return split;
}

}  // namespace

void halo_table(const krait::Context& context, const std::vector<std::string>& problems) {
  if (context.ranks() > 1) throw krait::Error("the halo table is for one rank");
  print("\n| Problem | Transport | Plain | With a halo | Ratio |\n|---|---|---|---|---|\n");
  for (const std::string& problem : problems) {
    const auto plain = krait::gallery<double>(context, problem);
    for (const char* transport : {"host", "cuda_aware", "nccl"}) {
      std::optional<krait::Context> distributed;
      try {
        distributed.emplace(krait::Options(context.options()).set("transport", transport));
      } catch (const krait::Error& error) {
        print("| {} | {} | | | |\n", problem, error.what());
        continue;
      }
      const auto [A, b] = krait::gallery<double>(*distributed, problem);
      const double alone = cg_iteration_seconds(plain.matrix, plain.rhs),
                   seconds = cg_iteration_seconds(with_halo(A), b);
      print("| {} | {} | {} | {} | {:.3f} |\n", problem, transport, microseconds(alone), microseconds(seconds),
            seconds / alone);
    }
  }
}

}  // namespace bench
