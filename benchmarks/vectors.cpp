#include <cmath>

#include "bench.hpp"
#include "gallery/model_problems.hpp"
#include "print.hpp"

namespace bench {
namespace {

constexpr krait::Index length = 1 << 26;

// McCalpin's STREAM triad, on Krait's threads. As there, the bytes are those of three arrays, and the best run counts.
double triad_bandwidth(const krait::Context& context) {
  const krait::Index n = length / context.ranks();
  std::vector<double> a(n), b(n, 1), c(n, 2);
  const int threads = krait::detail::device_of(context).threads();
  double least = HUGE_VAL;
  for (int run = 0; run < 10; ++run) {
    least = std::min(least, seconds_of(context, [&] {
#pragma omp parallel for schedule(static) num_threads(threads)
                       for (krait::Index i = 0; i < n; ++i) a[i] = b[i] + 3 * c[i];
                     }));
  }
  if (a.back() != 7) throw krait::Error("the triad is wrong");
  return 3.0 * sizeof(double) * double(n * context.ranks()) / least;
}

}  // namespace

Vector random_vector(const krait::Layout& layout, int seed) {
  std::vector<double> values(layout.local_size());
  for (krait::Index i = 0; i < layout.local_size(); ++i)
    values[i] = krait::detail::uniform(9 + seed, layout.first() + i);
  return {layout, values};
}

void require_same_product(const char* what, const Matrix& A, const Matrix& expected) {
  const Vector x = random_vector(A.column_layout());
  Vector y = A.left_vector(), expected_y = A.left_vector();
  A.apply(x, y);
  expected.apply(x, expected_y);
  y.axpy(-1, expected_y);
  if (!(y.norm() <= 1e-12 * expected_y.norm())) throw krait::Error(std::string(what) + " gave another matrix");
}

double measure_bandwidth(const krait::Context& context) {
  if (context.backend() == "cpu") return triad_bandwidth(context);
  const Vector from = random_vector({context, 2 * length});
  Vector to(from.layout());
  return 2.0 * sizeof(double) * double(from.size()) / median_seconds(context, [&] { to.copy_from(from); });
}

void vector_table(const krait::Context& context, double bandwidth) {
  const Vector x = random_vector({context, length});
  Vector y = x.clone();
  struct Row {
    const char* name;
    VectorOperation operation;
    int passes;
    std::function<void()> call;
  };
  const std::vector<Row> rows{{"dot", VectorOperation::dot, 2, [&] { x.dot(y); }},
                              {"norm", VectorOperation::norm, 1, [&] { x.norm(); }},
                              {"axpy", VectorOperation::axpy, 3, [&] { y.axpy(0.5, x); }}};

  print(
      "\n| 2^26 entries | Vector | Share | cuBLAS / Vector | Thrust | cuBLAS | Own kernel "
      "|\n|---|---|---|---|---|---|---|\n");
  for (const Row& row : rows) {
    const double seconds = median_seconds(context, row.call);
    const auto by = [&](Provider provider) { return vendor_seconds(row.operation, provider, x, y); };
    const auto cublas = by(Provider::cublas);
    print("| {} | {} | {} | {} | {} | {} | {} |\n", row.name, microseconds(seconds),
          share(row.passes * double(sizeof(double) * length), seconds, bandwidth), ratio(cublas, seconds),
          microseconds(by(Provider::thrust)), microseconds(cublas), microseconds(by(Provider::own_kernel)));
  }
}

}  // namespace bench
