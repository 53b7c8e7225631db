// Matrices from a diagonal and an off-diagonal CSR block.
#include "linalg/matrix/matrix.hpp"
#include "support/arrays.hpp"
#include "support/catch.hpp"

using namespace test;
using krait::Layout;
using krait::MemorySpace;

namespace {

// Of 7 by 9. Row 3 is empty.
const std::vector<std::vector<Index>> sorted_rows{{0, 1, 8}, {1}, {0, 2, 4, 7}, {}, {0, 5, 8}, {3, 4}, {0, 6, 7, 8}};
const std::vector<std::vector<Index>> scrambled_rows{{8, 0, 1, 0}, {1}, {7, 4, 2, 0}, {}, {5, 8, 0, 8}, {4, 3}, {6, 0}};

enum class Ghosts { rising, falling, with_own_columns };

struct Block {
  std::vector<Index> offsets, columns;
  Values values;
};

// This rank's arrays, and the whole matrix that they stand for. All values differ. Some ghosts go unused.
struct SplitExample {
  SplitExample(const std::vector<std::vector<Index>>& pattern, const Layout& rows, const Layout& columns, Ghosts kind,
               int base, int step)
      : own{{base}}, other{{base}}, whole{rows.size(), columns.size()} {
    for (Index column = 0; column < columns.size(); ++column) {
      if (columns.owner(column) != context().rank() || (kind == Ghosts::with_own_columns && column % 2 == 0))
        ghosts.push_back(column + base);
    }
    if (kind == Ghosts::falling) std::ranges::reverse(ghosts);
    for (Index row = 0; row < rows.size(); ++row) {
      const bool is_own = rows.owner(row) == context().rank();
      for (const Index column : pattern[row]) {
        whole(row, column) += ++step;
        if (!is_own) continue;
        const Index at = std::ranges::find(ghosts, column + base) - ghosts.begin();
        const bool is_ghost = at < std::ssize(ghosts);
        (is_ghost ? other : own).columns.push_back((is_ghost ? at : column - columns.first()) + base);
        (is_ghost ? other : own).values.push_back(step);
      }
      for (Block* block : {&own, &other}) {
        if (is_own) block->offsets.push_back(std::ssize(block->columns) + base);
      }
    }
  }

  Block own, other;
  std::vector<Index> ghosts;
  Sparse whole;
};

template <class Integer>
void check_split(const std::vector<std::vector<Index>>& pattern, Ghosts kind, MemorySpace space, int base) {
  const Layout rows = lopsided(7), columns(context(), 9);
  const SplitExample first(pattern, rows, columns, kind, base, 0), second(pattern, rows, columns, kind, base, 30);
  const UsersArray<Integer> own_offsets(first.own.offsets, space), own_columns(first.own.columns, space),
      other_offsets(first.other.offsets, space), other_columns(first.other.columns, space),
      ghosts(first.ghosts, MemorySpace::host);
  UsersArray<double> own(first.own.values, space), other(first.other.values, space);
  Matrix A(rows, columns);
  A.set_split_csr({{own_offsets.span(), own_columns.span(), own.span(), space, base},
                   {other_offsets.span(), other_columns.span(), other.span(), space, base},
                   ghosts.span()});
  own.write(second.own.values), other.write(second.other.values);
  CHECK(holds(A, first.whole));

  const auto kept = krait::detail::matrix_of(A).entries().pattern;
  A.set_split_values(own.span(), other.span(), space);
  CHECK(holds(A, second.whole));
  Values joined = second.own.values;
  joined.insert(joined.end(), second.other.values.begin(), second.other.values.end());
  A.add_values(joined);
  CHECK(holds(A, scaled(second.whole, 2)));
  CHECK(krait::detail::matrix_of(A).entries().pattern == kept);

  A.add(3, 2, 1.0);
  A.assemble();
  A.set_split_values(own.span(), other.span(), space);
  Sparse grown = second.whole;
  grown(3, 2) = 0;
  CHECK(holds(A, grown));
}

}  // namespace

TEST_CASE("Split CSR arrays of each width, base, place and order are copied, and take new values", "[split]") {
  const MemorySpace space = GENERATE(from_range(memory_spaces()));
  const Ghosts kind = GENERATE(Ghosts::rising, Ghosts::falling, Ghosts::with_own_columns);
  const int base = GENERATE(0, 1);
  const bool is_scrambled = GENERATE(false, true);
  CAPTURE(space, kind, base, is_scrambled);
  check_split<std::int32_t>(is_scrambled ? scrambled_rows : sorted_rows, kind, space, base);
  check_split<std::int64_t>(is_scrambled ? scrambled_rows : sorted_rows, kind, space, base);
}

TEST_CASE("A rank without ghosts needs no second block, and one without rows no arrays", "[split]") {
  Matrix A(Layout::from_local_size(context(), context().rank() == 0 ? 2 : 0));
  if (context().rank() == 0) {
    A.set_split_csr({{{0, 2, 3}, {0, 1, 1}, Values{1, 2, 3}}});
  } else {
    A.set_split_csr({});
  }
  Sparse expected{2, 2};
  expected(0, 0) = 1, expected(0, 1) = 2, expected(1, 1) = 3;
  CHECK(holds(A, expected));
}

TEST_CASE("Bad split CSR arrays are refused on every rank, and leave the matrix as it was", "[split]") {
  const Index size = 2 * Index{context().ranks()};
  const Layout layout(context(), size);
  const Sparse before = tridiagonal(size);
  Matrix A = distribute(before, layout, layout);
  const Values two(2);
  const std::vector none{0, 0, 0}, offsets{0, 1, 2}, columns{0, 1};
  const krait::CsrArrays<double> good{offsets, columns, two};
  const auto complaint = [&](const krait::SplitCsrArrays<double>& bad) {
    return error_of([&] { A.set_split_csr(is_last_rank() ? bad : krait::SplitCsrArrays<double>{{none}}); });
  };
  const std::string last_row = "row " + std::to_string(size - 1);
  check_mentions(complaint({{offsets, columns, Values(3)}}), {"diagonal CSR arrays: 2 columns, but 3 values"});
  check_mentions(complaint({{offsets, {0, 2}, two}}), {"diagonal CSR", last_row, "column 2", "0 to 1"});
  check_mentions(complaint({good, {{0, 2}, columns, two}, columns}), {"off-diagonal CSR", "2 rows need 3 offsets"});
  check_mentions(complaint({good, {{}, {}, two}, columns}), {"off-diagonal CSR arrays: 0 columns, but 2 values"});
  check_mentions(complaint({good, good, {0}}), {"off-diagonal CSR", last_row, "ghost 1"});
  check_mentions(complaint({good, good}), {"off-diagonal CSR arrays: 2 values, but no ghosts"});
  check_mentions(complaint({good, good, {0, size}}), {"ghosts", "column " + std::to_string(size)});
  check_mentions(complaint({good, good, {-1, 0}}), {"ghosts", "column -1"});
  check_mentions(complaint({good, {offsets, columns, two, MemorySpace::device}, columns}),
                 {"off-diagonal CSR offsets"});
  CHECK(holds(A, before));
  A.set_values(own_rows(scaled(before, 3), layout).values);
  CHECK(holds(A, scaled(before, 3)));
}

TEST_CASE("Split values must fit both blocks, on every rank", "[split]") {
  const Index size = context().ranks();
  Matrix A = distribute(tridiagonal(size));
  const Values one{1}, two{2}, none;
  check_mentions(error_of([&] { A.set_split_values(one, none); }), {"set_split_values", "call set_split_csr() first"});
  A.set_split_csr({{{0, 1}, {0}, one}});
  check_mentions(error_of([&] { is_last_rank() ? A.set_split_values(none, two) : A.set_split_values(two, none); }),
                 {"0 and 1 values were given for blocks of 1 and 0"});
  check_mentions(error_of([&] { A.set_split_values(two, none, MemorySpace::device); }), {"set_split_values", "device"});
  CHECK(holds(A, diagonal(Values(size, 1))));
}
