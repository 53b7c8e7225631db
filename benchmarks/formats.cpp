// Where one thread a row gives way to cuSPARSE: matrices of several shapes, each in both formats.
#include <cmath>

#include "bench.hpp"
#include "gallery/model_problems.hpp"
#include "linalg/matrix/matrix.hpp"
#include "print.hpp"

namespace bench {
namespace {

using krait::Index;
using krait::detail::uniform;

struct Shape {
  std::string name;
  Index rows;
  std::function<Index(Index row)> length;
};

std::vector<Shape> shapes() {
  std::vector<Shape> all;
  for (const auto& [rows, length] : {std::pair<Index, Index>{2000, 30},
                                     {2000, 100},
                                     {2000, 300},
                                     {20000, 100},
                                     {20000, 300},
                                     {20000, 1000},
                                     {100000, 300}}) {
    all.push_back({fmt::format("{} rows of {}", rows, length), rows, [each = length](Index) { return each; }});
  }
  for (const Index length : {100, 300, 1000, 10000}) {
    all.push_back({fmt::format("10^6 rows of 8, one of {}", length), 1000000,
                   [length](Index row) { return row == 900000 ? length : 8; }});
  }
  for (const Index length : {16, 32, 64, 128, 256}) {
    all.push_back({fmt::format("10^6 rows of 4, one in 32 of {}", length), 1000000,
                   [length](Index row) { return row % 32 == 0 ? length : 4; }});
  }
  return all;
}

// Each row's columns lie one in every five around the diagonal.
Matrix make(const krait::Context& context, const Shape& shape) {
  const krait::Layout layout(context, shape.rows);
  std::vector<Index> offsets{0};
  std::vector<Index> columns;
  std::vector<double> values;
  for (Index row = layout.first(); row < layout.first() + layout.local_size(); ++row) {
    const Index length = shape.length(row);
    const Index first = std::clamp<Index>(row - 5 * length / 2, 0, shape.rows - 5 * length);
    for (Index k = 0; k < length; ++k) {
      columns.push_back(first + 5 * k + static_cast<Index>(5 * uniform(1, values.size())));
      values.push_back(uniform(2, values.size()));
    }
    offsets.push_back(std::ssize(values));
  }
  return {layout, {offsets, columns, values}};
}

}  // namespace

void format_table(const krait::Context& context) {
  if (!has_baselines(context)) return;
  const auto with_format = [&](const char* format) {
    return krait::Context(krait::Options(context.options()).set("mat_spmv_format", format));
  };
  const krait::Context sliced = with_format("sliced");
  const krait::Context csr = with_format("csr");
  const krait::Context automatic = with_format("auto");
  print("\n| Matrix | Slices | cuSPARSE | Krait takes |\n|---|---|---|---|\n");
  for (const Shape& shape : shapes()) {
    const auto seconds = [&](const krait::Context& where) {
      const Matrix A = make(where, shape);
      const Vector x = random_vector(A.column_layout());
      Vector y = A.left_vector();
      return microseconds(median_seconds(where, [&] { A.apply(x, y); }));
    };
    const auto chosen = krait::detail::operator_of(make(automatic, shape));
    chosen->prepare();
    print("| {} | {} | {} | {} |\n", shape.name, seconds(sliced), seconds(csr), as_matrix(*chosen)->spmv().format());
  }
}

}  // namespace bench
