// Matrices from block CSR arrays.
#include "linalg/matrix/matrix.hpp"
#include "support/arrays.hpp"
#include "support/catch.hpp"

using namespace test;
using krait::BlockOrder;
using krait::Layout;
using krait::MemorySpace;

namespace {

// Of 5 by 6 blocks. Block row 3 is empty.
const std::vector<std::vector<Index>> sorted_blocks{{0, 1, 5}, {1}, {0, 2, 3, 4}, {}, {0, 4}};
const std::vector<std::vector<Index>> scrambled_blocks{{5, 0, 1, 0}, {1, 1}, {4, 3, 2, 0}, {}, {4, 0, 4}};

// This rank's arrays, and the whole matrix that they stand for. All values differ, but for a zero in each block above
// size 1.
struct BsrExample {
  BsrExample(const std::vector<std::vector<Index>>& blocks, const Layout& rows, int base, BlockOrder order, int step)
      : offsets{base}, whole{rows.size(), 6 * Index{rows.block_size()}} {
    const int size = rows.block_size();
    for (Index row = 0; row < std::ssize(blocks); ++row) {
      const bool is_own = rows.owner(row * size) == context().rank();
      for (const Index column : blocks[row]) {
        Values block(size * size);
        for (int i = 0; i < size; ++i) {
          for (int j = 0; j < size; ++j) {
            const double value = i == 1 && j == 0 ? 0 : ++step;
            whole(row * size + i, column * size + j) += value;
            block[order == BlockOrder::row_major ? i * size + j : j * size + i] = value;
          }
        }
        if (!is_own) continue;
        columns.push_back(column + base);
        values.insert(values.end(), block.begin(), block.end());
      }
      if (is_own) offsets.push_back(std::ssize(columns) + base);
    }
  }

  std::vector<Index> offsets, columns;
  Values values;
  Sparse whole;
};

template <class Integer>
void check_bsr(const std::vector<std::vector<Index>>& blocks, int size, MemorySpace space, int base, BlockOrder order) {
  const Layout nodes = lopsided(5), rows = Layout::from_local_size(context(), nodes.local_size() * size, size);
  const BsrExample first(blocks, rows, base, order, 0), second(blocks, rows, base, order, 7);
  const UsersArray<Integer> offsets(first.offsets, space), columns(first.columns, space);
  UsersArray<double> values(first.values, space);
  Matrix A(rows, Layout(context(), first.whole.columns, size));
  A.set_bsr({offsets.span(), columns.span(), values.span(), space, base, order});
  values.write(second.values);
  CHECK(holds(A, first.whole));

  const auto pattern = krait::detail::matrix_of(A).entries().pattern;
  A.set_values(values.span(), space);
  CHECK(holds(A, second.whole));
  A.add_values(values.span(), space);
  CHECK(holds(A, scaled(second.whole, 2)));
  CHECK(krait::detail::matrix_of(A).entries().pattern == pattern);
}

}  // namespace

TEST_CASE("BSR arrays of each width, base, place and order are copied, and take new values", "[bsr]") {
  const MemorySpace space = GENERATE(from_range(memory_spaces()));
  const BlockOrder order = GENERATE(BlockOrder::row_major, BlockOrder::column_major);
  const int size = GENERATE(1, 2, 3), base = GENERATE(0, 1);
  const bool is_scrambled = GENERATE(false, true);
  CAPTURE(space, order, size, base, is_scrambled);
  check_bsr<std::int32_t>(is_scrambled ? scrambled_blocks : sorted_blocks, size, space, base, order);
  check_bsr<std::int64_t>(is_scrambled ? scrambled_blocks : sorted_blocks, size, space, base, order);
}

TEST_CASE("Blocks are row-major by default, and a rank without rows needs no BSR arrays", "[bsr]") {
  Matrix A(Layout(context(), 2, 2));
  if (context().rank() == 0) {
    A.set_bsr({{0, 1}, {0}, Values{1, 2, 3, 4}});
  } else {
    A.set_bsr({});
  }
  CHECK(holds(A, dense({{1, 2}, {3, 4}})));
}

TEST_CASE("Bad BSR arrays are refused in terms of blocks on every rank, and leave the matrix as it was", "[bsr]") {
  const Index nodes = 2 * Index{context().ranks()};
  const Layout layout(context(), 2 * nodes, 2);
  const Sparse before = tridiagonal(2 * nodes);
  Matrix A = distribute(before, layout, layout);
  const Values eight(8);
  const std::vector no_blocks{0, 0, 0};
  const auto complaint = [&](const krait::BsrArrays<double>& bad) {
    return error_of([&] { A.set_bsr(is_last_rank() ? bad : krait::BsrArrays<double>{no_blocks}); });
  };
  const auto block_row = [](Index row) { return "block row " + std::to_string(row); };
  check_mentions(complaint({{0, 1, 2}, {0, 1}, Values(9)}), {"2 blocks of 2 by 2 need 8 values, but there are 9"});
  check_mentions(complaint({{0, 1, 2}, {0, 1}, Values(4)}), {"need 8 values, but there are 4"});
  check_mentions(complaint({{0, 2}, {0, 1}, eight}), {"BSR arrays: 2 block rows need 3 offsets, but there are 2"});
  check_mentions(complaint({{1, 2, 3}, {0, 1}, eight}), {"BSR", "start at 1"});
  check_mentions(complaint({{0, 3, 2}, {0, 1}, eight}), {"fall from 3 to 2 in " + block_row(nodes - 1)});
  check_mentions(complaint({{0, 1, 3}, {0, 1}, eight}), {"end at 3 after " + block_row(nodes - 1), "2 blocks"});
  check_mentions(complaint({{0, 1, 2}, {nodes, 0}, eight}),
                 {block_row(nodes - 2), "block column " + std::to_string(nodes), "0 to " + std::to_string(nodes - 1)});
  check_mentions(complaint({{1, 2, 3}, {1, 0}, eight, MemorySpace::host, 1}),
                 {block_row(nodes), "block column 0", "1 to " + std::to_string(nodes)});
  check_mentions(complaint({{0, 1, 2}, {0, 1}, eight, MemorySpace::host, 2}), {"BSR", "base must be 0 or 1"});
  check_mentions(complaint({{0, 1, 2}, {0, 1}, eight, MemorySpace::device}), {"BSR offsets"});
  CHECK(holds(A, before));
  A.set_values(own_rows(scaled(before, 3), layout).values);
  CHECK(holds(A, scaled(before, 3)));

  Matrix oblong(layout, Layout(context(), 3 * nodes, 3));
  check_mentions(error_of([&] { oblong.set_bsr({no_blocks}); }), {"2 for the rows and 3 for the columns"});
}
