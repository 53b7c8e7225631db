#include <optional>
#include <random>

#include "linalg/matrix/matrix.hpp"
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

// Row i has length(i) entries, at most `reach` columns from the diagonal.
Sparse scattered(Index rows, Index columns, Index reach, const std::function<Index(Index)>& length) {
  std::mt19937 bits(5);
  Sparse A{rows, columns, {}};
  for (Index row = 0; row < rows; ++row) {
    const Index centre = std::min(row, columns - 1);
    std::uniform_int_distribution<Index> column(std::max<Index>(0, centre - reach),
                                                std::min(columns - 1, centre + reach));
    for (const double value : random_values(length(row), bits())) A(row, column(bits)) = value;
  }
  return A;
}

Sparse in_blocks(const Sparse& nodes) {
  Sparse A{3 * nodes.rows, 3 * nodes.columns, {}};
  for (const auto& [place, value] : nodes.entries) {
    for (int k = 0; k < 9; ++k) A(3 * place.first + k / 3, 3 * place.second + k % 3) = value * (1 + k * k % 7);
  }
  return A;
}

Sparse banded(Index n, const std::vector<Index>& steps, double mirror_factor) {
  Sparse A{n, n, {}};
  for (const Index step : steps) {
    const Values values = random_values(n - step, step);
    for (Index i = 0; i + step < n; ++i) {
      if (i % 11 == 10) continue;
      A(i + step, i) = mirror_factor * values[i];
      A(i, i + step) = values[i];
    }
  }
  return A;
}

Sparse with_dense_row(Index n) {
  Sparse A = tridiagonal(n);
  for (Index j = 0; j < n; ++j) A(n / 2, j) = 1 / double(j + 1);
  return A;
}

const std::map<std::string, Sparse>& shapes() {
  static const std::map<std::string, Sparse> all{
      {"no rows", {0, 0, {}}},
      {"no entries", {40, 40, {}}},
      {"one entry", diagonal({3})},
      {"symmetric bands", banded(4500, {0, 1, 2, 3, 4, 5, 40, 41, 42, 1100}, 1)},
      {"symmetric bands without a diagonal", banded(333, {1, 7}, 1)},
      {"periodic bands", banded(100, {0, 1, 99}, 1)},
      {"nonsymmetric bands", banded(4500, {0, 1, 2, 3, 9, 70}, 0.5)},
      {"scattered", scattered(1001, 1001, 300, [](Index row) { return row % 23; })},
      {"scattered past 16 bits", scattered(101, 100000, 100000, [](Index row) { return row % 9; })},
      {"tall", scattered(500, 17, 17, [](Index) { return 3; })},
      {"blocks", in_blocks(scattered(1200, 1200, 300, [](Index row) { return row % 17; }))},
      {"long rows of blocks", in_blocks(scattered(24, 900, 900, [](Index row) { return 10 * row; }))},
      {"one dense row", with_dense_row(3000)},
  };
  return all;
}

std::string format_of(const Sparse& A) {
  const auto map = krait::detail::operator_of(distribute(A));
  map->prepare();
  return as_matrix(*map)->spmv().format();
}

}  // namespace

TEST_CASE("Every format gives the product of every shape") {
  const std::string format = GENERATE("auto", "diagonals", "blocks", "sliced", "teams", "csr");
  const krait::Context where = new_context("-options_left 0 -mat_spmv_format " + format);
  for (const auto& [shape, A] : shapes()) {
    for (const bool is_even : {true, false}) {
      CAPTURE(format, shape, is_even);
      const Matrix matrix =
          is_even ? distribute(A, where) : distribute(A, lopsided(A.rows, where), lopsided(A.columns, where));
      const Values x = random_values(A.columns), expected = times(A, x);
      Vector y = matrix.left_vector();
      y.fill(NAN);
      matrix.apply(distribute(x, matrix.column_layout()), y);
      CHECK(distance(gather(y), expected) <= 1e-15 * norm(expected));
    }
  }
}

TEST_CASE("Every format gives the same solve") {
  const std::string format = GENERATE("diagonals", "sliced", "teams", "csr");
  const krait::Context where = new_context("-mat_spmv_format " + format);
  for (const Sparse& A : {grid(9), grid(9, 2)}) {
    CAPTURE(format);
    const Matrix matrix = distribute(A, where);
    const Values b = random_values(A.rows);
    Vector x = matrix.right_vector();
    const krait::Result result = krait::Solver(matrix, "-pc_type jacobi").solve(distribute(b, matrix.row_layout()), x);
    const Solved expected = solve(A, b, "-pc_type jacobi");
    CHECK(result.iterations() == expected.result.iterations());
    CHECK(distance(gather(x), expected.x) < 1e-13);
    CHECK(near(result.relative_residual(), expected.relative_residual, 1e-8));
  }
}

TEST_CASE("Slices that a clone shares outlive the matrix that made them, and follow new values") {
  const krait::Context where = new_context("-mat_spmv_format sliced");
  const Sparse A = scattered(500, 500, 40, [](Index row) { return 1 + row % 9; });
  const Values x = random_values(A.columns), expected = times(A, x);
  const auto product_with = [&](const Matrix& matrix) {
    Vector y = matrix.left_vector();
    matrix.apply(distribute(x, matrix.column_layout()), y);
    return gather(y);
  };
  std::optional<Matrix> first = distribute(A, where);
  Matrix second = first->clone();
  second.scale(4);
  CHECK(distance(product_with(*first), expected) <= 1e-15 * norm(expected));
  CHECK(near(norm(product_with(second)), 4 * norm(expected), 1e-14));
  first.reset();
  second.scale(0.25);
  CHECK(distance(product_with(second), expected) <= 1e-15 * norm(expected));
}

TEST_CASE("An infinite entry of x touches only the rows that hold its column") {
  Sparse A = tridiagonal(64);
  A.entries.erase({10, 11});
  A.entries.erase({11, 10});
  const Matrix matrix = distribute(A);
  Values x(64, 1);
  x[11] = INFINITY;
  Vector y = matrix.left_vector();
  matrix.apply(distribute(x, matrix.column_layout()), y);
  CHECK(gather(y) == times(A, x));
}

TEST_CASE("The format follows from the structure") {
  const bool on_gpu = context().backend() == "cuda";
  const Index n = Index{600} * context().ranks();
  CHECK(format_of(banded(n, {0, 1, 20}, 1)) == "3 upper diagonals");
  CHECK(format_of(banded(n, {0, 1, 20}, 2)) == "5 diagonals");
  Sparse blocks = in_blocks(scattered(n, n, 300, [](Index) { return 9; }));
  CHECK(format_of(blocks) == "blocks of 3 x 3");
  std::erase_if(blocks.entries,
                [](const auto& entry) { return entry.first.first % 300 == 1 && entry.first.second % 3 == 2; });
  CHECK(format_of(blocks) != "blocks of 3 x 3");
  CHECK(format_of(scattered(n, n, 300, [](Index) { return 9; })) == (on_gpu ? "slices, 16-bit columns" : "CSR"));
  CHECK(format_of(scattered(n, 100 * n, 100 * n, [](Index) { return 9; })) ==
        (on_gpu ? "slices, 32-bit columns" : "CSR"));
  CHECK(format_of(scattered(n, n, 300, [](Index row) { return row % 100 == 0 ? 400 : 3; })) ==
        (on_gpu ? "CSR, by cuSPARSE" : "CSR"));
}
