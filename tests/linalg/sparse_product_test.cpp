#include <random>

#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;
using Spmv = krait::SparseProduct<double>;

namespace {

// Small integers, so that every sum is exact. Some rows are empty.
Sparse random_sparse(Index rows, Index columns, int most_in_a_row, unsigned seed) {
  std::mt19937 bits(seed);
  Sparse A{rows, columns, {}};
  for (Index row = 0; row < rows; ++row) {
    for (auto count = bits() % (most_in_a_row + 1); count > 0; --count)
      A(row, Index(bits() % columns)) = double(bits() % 7) - 3;
  }
  return A;
}

Sparse product(const Sparse& A, const Sparse& B) {
  Sparse C{A.rows, B.columns, {}};
  for (const auto& [place, a] : A.entries) {
    const auto end = B.entries.lower_bound({place.second + 1, 0});
    for (auto b = B.entries.lower_bound({place.second, 0}); b != end; ++b)
      C(place.first, b->first.second) += a * b->second;
  }
  return C;
}

Sparse transpose(const Sparse& A) {
  Sparse T{A.columns, A.rows, {}};
  for (const auto& [place, value] : A.entries) T(place.second, place.first) = value;
  return T;
}

}  // namespace

TEST_CASE("A product is right for rows of any length, on any layouts") {
  const int in_a = GENERATE(0, 3, 40), in_b = GENERATE(1, 9, 70);
  CAPTURE(in_a, in_b);
  const Sparse A = random_sparse(70, 50, in_a, 1), B = random_sparse(50, 300, in_b, 2);
  const krait::Layout inner = lopsided(50);
  CHECK(holds(Spmv(distribute(A, {context(), 70}, inner), distribute(B, inner, {context(), 300})).matrix(),
              product(A, B)));
}

TEST_CASE("A product of matrices with blocks is right, whether the blocks are whole or not") {
  const auto in_blocks = [](const Sparse& nodes) {
    Sparse A{3 * nodes.rows, 3 * nodes.columns, {}};
    for (const auto& [place, value] : nodes.entries) {
      for (int k = 0; k < 9; ++k) A(3 * place.first + k / 3, 3 * place.second + k % 3) = value + k * k % 5;
    }
    return A;
  };
  Sparse left = random_sparse(40, 30, 20, 1), right = random_sparse(30, 900, 8, 2);
  for (Index column = 0; column < 900; ++column) right(3, column) = 1;
  left(0, 3) = 1;
  Sparse A = in_blocks(left), B = in_blocks(right);
  const int hole = GENERATE(0, 1, 2, 3);
  if (hole == 1) A.entries.erase({1, 10});
  if (hole == 2) B.entries.erase({10, 5});
  if (hole == 3) std::erase_if(A.entries, [](const auto& entry) { return entry.first.second == 9; });
  const krait::Layout inner(context(), 90, 3);
  CHECK(holds(Spmv(distribute(A, {context(), 120, 3}, inner), distribute(B, inner, {context(), 2700, 3})).matrix(),
              product(A, B)));
}

TEST_CASE("A product of many rows is right, with short ones beside long ones", "[long]") {
  const int block_size = GENERATE(1, 3), longest = GENERATE(5, 24);
  const Index nodes = 18000 / block_size / block_size, n = nodes * block_size;
  const auto make = [&](int most, unsigned seed) {
    Sparse A{n, n, {}};
    for (const auto& [place, value] : random_sparse(nodes, nodes, most, seed).entries) {
      for (int k = 0; k < block_size * block_size; ++k)
        A(block_size * place.first + k / block_size, block_size * place.second + k % block_size) = value + k % 4;
    }
    return A;
  };
  const Sparse A = make(longest, 1), B = make(6, 2);
  const krait::Layout layout(context(), n, block_size);
  CHECK(holds(Spmv(distribute(A, layout, layout), distribute(B, layout, layout)).matrix(), product(A, B)));
}

TEST_CASE("A product copes with a few rows far longer than the rest") {
  constexpr Index n = 12000;
  Sparse A = tridiagonal(n);
  for (Index column = 0; column < n; ++column) A(5, column) = 1;
  for (Index column = 0; column < n; column += 30) A(n / 2, column) = 2;
  const Matrix matrix = distribute(A);
  CHECK(holds(Spmv(matrix, matrix).matrix(), product(A, A)));
}

TEST_CASE("PtAP follows new values on its pattern, and new patterns", "[messages]") {
  Sparse A = random_sparse(60, 60, 5, 3), P = random_sparse(60, 17, 3, 4);
  const krait::Layout fine(context(), 60);
  Matrix a = distribute(A, fine, fine), p = distribute(P, fine, lopsided(17));
  Spmv galerkin = Spmv::ptap(a, p);
  Matrix coarse = galerkin.matrix();
  const auto is_right = [&] { return holds(coarse, product(transpose(P), product(A, P))); };
  CHECK(is_right());

  a.scale(2), A = scaled(A, 2);
  p.scale(-3), P = scaled(P, -3);
  coarse.scale(7);
  galerkin.refresh();
  CHECK(is_right());

  a.shift(1);
  for (Index i = 0; i < 60; ++i) A(i, i) += 1;
  galerkin.refresh();
  CHECK(is_right());

  coarse.clear();
  galerkin.refresh();
  CHECK(is_right());
}

TEST_CASE("Factors that do not fit are refused") {
  const Matrix A = distribute(tridiagonal(4)), B = distribute(tridiagonal(5));
  check_mentions(error_of([&] { Spmv(A, B).refresh(); }), {"the columns of A", "the rows of B"});
  check_mentions(error_of([&] { Spmv::ptap(A, B); }), {"the rows of P"});
  check_mentions(error_of([&] { Spmv(A, Matrix(A.row_layout())).refresh(); }), {"not assembled"});
}

TEST_CASE("A product past 32-bit offsets is refused before it is allocated", "[long]") {
  constexpr Index n = 46341;
  Sparse column{n, 1, {}};
  for (Index row = 0; row < n; ++row) column(row, 0) = 1;
  const krait::Context own = new_context();
  const Matrix ones = distribute(column, krait::Layout::from_local_size(own, own.rank() == 0 ? n : 0), {own, 1});
  check_mentions(error_of([&] { Spmv(ones, ones.transpose()).refresh(); }), {"2147488281 entries", "limit"});
  CHECK(own.peak_memory() < 500'000'000);
}
