// What must hold for any pattern on any partition, tried on seeded random ones against dense arithmetic.
#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "support/catch.hpp"
#include "support/shared_folder.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

// All ranks draw the same numbers.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  Index below(Index bound) { return Index(engine_() % bound); }
  Index size() { return below(4) == 0 ? below(4) : below(70); }

  // Sums and products of these are exact in any order.
  double small_integer() { return double(below(19) - 9); }

  krait::Layout partition(Index size) {
    std::vector<Index> cuts{0, size};
    while (std::ssize(cuts) <= context().ranks()) cuts.push_back(below(4) == 0 ? 0 : below(size + 1));
    std::ranges::sort(cuts);
    return krait::Layout::from_local_size(context(), cuts[context().rank() + 1] - cuts[context().rank()]);
  }

  // Scattered or banded, with stored zeros, empty rows, and at times a full row and a full column.
  Sparse matrix(Index rows, Index columns) {
    Sparse A{rows, columns, {}};
    const Index sparsity = 1 + below(20), band = below(2) == 0 ? 1 + below(4) : 1000, full = below(3 * rows + 1);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns; ++j) {
        if (i == full || j == full || (band < 1000 ? std::abs(i - j) < band : below(sparsity) == 0))
          A(i, j) = small_integer();
      }
    }
    return A;
  }

  std::vector<Index> permutation(Index size) {
    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), engine_);
    return order;
  }

 private:
  std::mt19937 engine_;
};

Sparse transposed(const Sparse& A) {
  Sparse T{A.columns, A.rows, {}};
  for (const auto& [place, value] : A.entries) T(place.second, place.first) = value;
  return T;
}

Sparse product(const Sparse& A, const Sparse& B) {
  Sparse C{A.rows, B.columns, {}};
  for (const auto& [a, left] : A.entries) {
    for (auto b = B.entries.lower_bound({a.second, 0}); b != B.entries.end() && b->first.first == a.second; ++b) {
      C(a.first, b->first.second) += left * b->second;
    }
  }
  return C;
}

// Symmetric and positive definite, or with a skew part on top.
Sparse dominant(Dice& dice, Index n, bool is_symmetric) {
  Sparse A{n, n, {}};
  for (Index i = 0; i < n; ++i) A(i, i) = 1 + double(dice.below(3));
  for (const auto& [place, value] : dice.matrix(n, n).entries) {
    const auto [i, j] = place;
    const double weight = std::abs(value), skew = is_symmetric ? 0 : value / 2;
    if (i != j) A(i, j) += skew - weight, A(j, i) -= skew + weight, A(i, i) += 2 * weight, A(j, j) += 2 * weight;
  }
  return A;
}

}  // namespace

TEST_CASE("Any entries, from any rank in any order, assemble to their sums", "[property]") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Index rows = dice.size(), columns = dice.size();
    const Sparse expected = dice.matrix(rows, columns);
    const std::vector listed(expected.entries.begin(), expected.entries.end());
    const krait::Layout row_layout = dice.partition(rows), column_layout = dice.partition(columns);
    Matrix by_blocks(row_layout, column_layout), by_pattern(row_layout, column_layout);
    std::vector<Index> is, js;
    Values values;
    for (const Index k : dice.permutation(2 * std::ssize(listed))) {
      const auto& [place, value] = listed[k / 2];
      if (dice.below(context().ranks()) != context().rank()) continue;
      is.push_back(place.first), js.push_back(place.second), values.push_back(k % 2 == 0 ? value - 3 : 3);
      by_blocks.add(is.back(), js.back(), values.back());
    }
    by_blocks.assemble();
    by_pattern.set_coo_pattern({is, js});
    by_pattern.set_values(values);
    CHECK(holds(by_blocks, expected));
    CHECK(holds(by_pattern, expected));
  }
}

TEST_CASE("Any matrices multiply and transpose as dense ones do", "[property]") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Index rows = dice.size(), inner = dice.size(), columns = dice.size();
    const Sparse A = dice.matrix(rows, inner), B = dice.matrix(inner, columns);
    const krait::Layout row_layout = dice.partition(rows), inner_layout = dice.partition(inner);
    const Matrix left = distribute(A, row_layout, inner_layout),
                 right = distribute(B, inner_layout, dice.partition(columns));
    Values x(inner), y(rows);
    std::ranges::generate(x, [&] { return dice.small_integer(); });
    std::ranges::generate(y, [&] { return dice.small_integer(); });
    Vector Ax = left.left_vector(), ATy = left.right_vector();
    left.apply(distribute(x, inner_layout), Ax);
    left.apply_transpose(distribute(y, row_layout), ATy);
    CHECK(gather(Ax) == times(A, x));
    CHECK(gather(ATy) == times(transposed(A), y));
    CHECK(holds(left.transpose(), transposed(A)));
    CHECK(holds(krait::SparseProduct(left, right).matrix(), product(A, B)));
  }
}

TEST_CASE("Any matrix comes back from any file, bit for bit", "[property]") {
  const SharedFolder folder;
  for (unsigned seed = 0; seed < 32; ++seed) {
    Dice dice(seed);
    const Index rows = dice.size(), columns = dice.size();
    Sparse A = dice.matrix(rows, columns);
    for (auto& [place, value] : A.entries) value = std::ldexp(value / 7, int(dice.below(2000)) - 1070);
    const krait::Layout row_layout = dice.partition(rows);
    const std::string path = folder.path(std::array{"é A.mtx", "A.mtx.gz", "A.petsc", "A.petsc.gz"}[seed % 4]);
    CAPTURE(seed, path);
    krait::write_matrix(distribute(A, row_layout, dice.partition(columns)), path);
    const Matrix again = krait::read_matrix<double>(context(), path);
    const krait::HostRows<double> found = again.read_rows(), wanted = own_rows(A, again.row_layout());
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    CHECK(again.columns() == columns);
    CHECK(found.offsets == wanted.offsets);
    CHECK(found.columns == wanted.columns);
    CHECK(std::ranges::equal(found.values, wanted.values, {}, bits, bits));
  }
}

TEST_CASE("Permuting or scaling a system leaves its solution as it should be", "[property]") {
  std::vector<std::string> solvers = without({"richardson", "chebyshev", "lsqr", "none"}, all_solvers());
  solvers.insert(solvers.end(), 8, "");
  for (unsigned seed = 0; const std::string& method : solvers) {
    Dice dice(++seed);
    const std::string options = method + " -ksp_rtol 1e-12 -ksp_atol 0";
    CAPTURE(seed, options);
    const Index n = 4 + dice.size();
    const Sparse A = dominant(dice, n, needs_symmetry(options) || seed % 2 == 0);
    const Values exact = random_values(n, seed), b = times(A, exact);

    // With s D P A P^T D y = s D P b, x is P^T D y.
    const std::vector<Index> to = dice.permutation(n);
    const double s = std::pow(10.0, double(dice.below(81) - 40));
    Values D(n), moved_b(n);
    std::ranges::generate(D, [&] { return 1 + double(dice.below(30)) / 10; });
    Sparse moved{n, n, {}};
    for (const auto& [place, value] : A.entries)
      moved(to[place.first], to[place.second]) = s * (D[place.first] * D[place.second]) * value;
    for (Index i = 0; i < n; ++i) moved_b[to[i]] = s * D[i] * b[i];
    const Solved solved = solve(moved, moved_b, options);
    Values x(n);
    for (Index i = 0; i < n; ++i) x[i] = D[i] * solved.x[to[i]];
    CHECK(solved.result.converged());
    CHECK(distance(x, exact) < 1e-7 * norm(exact));
  }
}
