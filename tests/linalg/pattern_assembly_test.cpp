// Matrices from COO patterns and from CSR arrays, on the host and the device, copied and borrowed.
#include <algorithm>
#include <random>

#include "exec/event_log.hpp"
#include "linalg/matrix/input.hpp"
#include "support/arrays.hpp"
#include "support/catch.hpp"

using namespace test;
using krait::Layout;
using krait::MemorySpace;

namespace {

std::vector<Index> plus(std::vector<Index> indices, int base) {
  for (Index& index : indices) index += base;
  return indices;
}

// A rank's rows in the user's own arrays. If they are scrambled, each row's entries come backward and in two halves.
template <class Integer>
struct UsersCsr {
  UsersCsr(const Sparse& A, const Layout& layout, MemorySpace space, int base, bool is_scrambled)
      : UsersCsr(rows_of(A, layout, is_scrambled), space, base) {}

  UsersCsr(const krait::HostRows<double>& rows, MemorySpace space, int base)
      : offsets(plus(rows.offsets, base), space),
        columns(plus(rows.columns, base), space),
        values(rows.values, space),
        arrays{offsets.span(), columns.span(), values.span(), space, base} {}

  static krait::HostRows<double> rows_of(const Sparse& A, const Layout& layout, bool is_scrambled) {
    const krait::HostRows<double> sorted = own_rows(A, layout);
    krait::HostRows<double> rows{{0}};
    for (Index row = 0; row < layout.local_size(); ++row) {
      for (int half = 0; half < 2; ++half) {
        for (Index k = sorted.offsets[row + 1]; k-- > sorted.offsets[row];) {
          rows.columns.push_back(sorted.columns[k]);
          rows.values.push_back(sorted.values[k] / 2);
        }
      }
      rows.offsets.push_back(std::ssize(rows.values));
    }
    return is_scrambled ? rows : sorted;
  }

  UsersArray<Integer> offsets, columns;
  UsersArray<double> values;
  krait::CsrArrays<double> arrays;
};

template <class Integer>
void check_csr(MemorySpace space, int base, bool is_scrambled) {
  const Sparse first = grid(5, 1), second = grid(5, 3);
  const Layout layout = lopsided(25);
  UsersCsr<Integer> csr(first, layout, space, base, is_scrambled);
  const auto columns_before = csr.columns.read();
  Matrix copied(layout, csr.arrays), borrowing = Matrix::borrow(layout, csr.arrays);
  CHECK(holds(borrowing, first));

  const Values new_values = UsersCsr<Integer>::rows_of(second, layout, is_scrambled).values;
  csr.values.write(new_values);
  borrowing.values_changed();
  CHECK(holds(borrowing, second));
  CHECK(holds(copied, first));
  copied.set_values(csr.values.span(), space);
  CHECK(holds(copied, second));
  copied.add_values(csr.values.span(), space);
  CHECK(holds(copied, scaled(second, 2)));
  CHECK(csr.columns.read() == columns_before);
  CHECK(csr.values.read() == new_values);

  const Matrix clone = borrowing.clone();
  borrowing.clear();
  csr.columns.write(std::vector<Integer>(columns_before.size(), -9));
  csr.values.write(Values(new_values.size()));
  CHECK(holds(clone, second));
  CHECK(holds(copied, scaled(second, 2)));
}

}  // namespace

TEST_CASE("CSR arrays of each width, base and place are copied or borrowed, and take new values") {
  const MemorySpace space = GENERATE(from_range(memory_spaces()));
  const int base = GENERATE(0, 1);
  const bool is_scrambled = GENERATE(false, true);
  CAPTURE(space, base, is_scrambled);
  check_csr<std::int32_t>(space, base, is_scrambled);
  check_csr<std::int64_t>(space, base, is_scrambled);
}

TEST_CASE("Plain CSR arrays in the back end's memory are borrowed in place") {
  const Layout layout = lopsided(6);
  const UsersCsr<int> csr(diagonal({1, 2, 3, 4, 5, 6}), layout, memory_spaces().back(), 0, false);
  const Matrix A = Matrix::borrow(layout, csr.arrays);
  const auto inside = krait::detail::matrix_of(A).local();
  CHECK(inside.values == csr.values.span().data());
  CHECK(inside.offsets == csr.offsets.span().data());
  if (layout.first() == 0) CHECK(inside.columns == csr.columns.span().data());
}

TEST_CASE("Borrowed values are never overwritten, and a solve notices when they change") {
  const Layout layout(context(), 25);
  const MemorySpace space = GENERATE(from_range(memory_spaces()));
  UsersCsr<int> csr(grid(5), layout, space, 0, false);
  Matrix A = Matrix::borrow(layout, csr.arrays);
  A.add(0, 0, 1.0);
  for (const auto& change : std::vector<std::function<void()>>{
           [&] { A.assemble(); }, [&] { A.zero(); }, [&] { A.scale(2); }, [&] { A.shift(1); }, [&] { A.axpy(1, A); },
           [&] { A.zero_rows({0}); }, [&] { A.set_values(csr.values.span(), space); },
           [&] { A.scale_rows(A.diagonal()); }}) {
    check_mentions(error_of(change), {"borrows its values"});
  }
  CHECK(csr.values.read() == own_rows(grid(5), layout).values);
  check_mentions(error_of([&] { A.clone().values_changed(); }), {"borrows no values"});

  const Values b = random_values(25);
  krait::Solver solver(A, "-ksp_rtol 1e-12");
  Vector x = A.right_vector();
  for (Sparse now = grid(5); now(24, 24) < 100; now(24, 24) *= 3) {
    csr.values.write(own_rows(now, layout).values);
    CHECK(solver.solve(distribute(b, layout), x).converged());
    CHECK(distance(times(now, gather(x)), b) < 1e-10);
  }
}

TEST_CASE("Constant arrays are solved with and cloned, but neither written nor summed") {
  const Layout layout(context(), 400);
  const MemorySpace space = GENERATE(from_range(memory_spaces()));
  UsersCsr<int> csr(grid(20), layout, space, 0, GENERATE(false, true));
  Matrix A = Matrix::borrow_constant(layout, layout, csr.arrays);
  check_mentions(error_of([&] { A.scale(2); }), {"borrows its values"});
  check_mentions(error_of([&] { A.values_changed(); }), {"borrow_constant"});
  auto& inside = krait::detail::matrix_of(A);
  CHECK(krait::detail::lasting_pattern(inside) == inside.entries().pattern);

  const Values b = random_values(400);
  Vector x = A.right_vector();
  {
    const krait::detail::EventLog log(inside.device(), {.view = true});
    CHECK(krait::Solver(A, "-pc_type gamg -ksp_rtol 1e-12").solve(distribute(b, layout), x).converged());
    CHECK(log.tallies().contains("KSPSolve"));
    CHECK(!log.tallies().contains("MatChecksum"));
  }
  CHECK(distance(times(grid(20), gather(x)), b) < 1e-10);

  const Matrix clone = A.clone();
  A.clear();
  csr.columns.write(std::vector<int>(csr.columns.read().size(), -9));
  CHECK(holds(clone, grid(20)));
}

TEST_CASE("A COO pattern with repeats, ignored and foreign entries takes values many times") {
  const MemorySpace space = GENERATE(from_range(memory_spaces()));
  const int base = GENERATE(0, 1);
  const Index size = GENERATE(1, 17, 2000);
  CAPTURE(space, base, size);
  const auto indices = [&](int rank, unsigned seed, Index limit) {
    std::mt19937 bits(seed + 10 * rank);
    std::vector<Index> list(rank == 1 ? 0 : 12 * size);
    for (Index& index : list) index = Index(bits() % (limit + 1)) - 1;
    return list;
  };
  const auto expected = [&](unsigned seed) {
    Sparse A{size, size + 3, {}};
    for (int rank = 0; rank < context().ranks(); ++rank) {
      const std::vector<Index> rows = indices(rank, 1, A.rows), columns = indices(rank, 2, A.columns);
      const Values values = random_values(std::ssize(rows), seed + rank);
      for (std::size_t k = 0; k < rows.size(); ++k) {
        if (rows[k] >= 0 && columns[k] >= 0) A(rows[k], columns[k]) += values[k];
      }
    }
    return A;
  };
  const UsersArray<int> rows(plus(indices(context().rank(), 1, size), base), space);
  const UsersArray<Index> columns(plus(indices(context().rank(), 2, size + 3), base), space);
  Matrix A({context(), size}, lopsided(size + 3));
  A.set_coo_pattern({rows.span(), columns.span(), space, base});
  CHECK(holds(A, scaled(expected(1), 0)));
  for (const unsigned seed : {1, 50}) {
    const UsersArray<double> values(random_values(std::ssize(rows.span()), seed + context().rank()), space);
    A.set_values(values.span(), space);
    CHECK(holds(A, expected(seed)));
    A.add_values(values.span(), space);
    CHECK(holds(A, scaled(expected(seed), 2)));
  }
}

TEST_CASE("COO repeats are summed in the order given, the owner's first", "[messages]") {
  Matrix A({context(), 1});
  A.set_coo_pattern({{0, 0, 0}, {0, 0, 0}});
  A.set_values(context().rank() == 0 ? Values{1, 1e20, -1e20} : Values{0, 0, 1});
  CHECK(A.norm() == context().ranks() - 1);
}

TEST_CASE("A pattern that has grown still takes its values in the old order") {
  Matrix A({context(), 3});
  const bool gives = is_last_rank();
  A.set_coo_pattern(
      {gives ? std::vector{2, 0, 2} : std::vector<int>{}, gives ? std::vector{0, 1, 0} : std::vector<int>{}});
  for (const double value : {1.0, 3.0}) {
    A.set_values(Values(gives ? 3 : 0, value));
    A.shift(5);
    CHECK(holds(A, dense({{5, value, 0}, {0, 5, 0}, {2 * value, 0, 5}})));
  }
}

TEST_CASE("Bad patterns and values are refused on every rank, and leave the matrix as it was") {
  Matrix A = distribute(tridiagonal(4));
  const auto complaint = [&](const krait::CooPattern& bad) {
    return error_of([&] { A.set_coo_pattern(is_last_rank() ? bad : krait::CooPattern{}); });
  };
  check_mentions(complaint({{0, 4}, {0, 0}}), {"entry 1", "row 4", "0 to 3"});
  check_mentions(complaint({{1, 4}, {5, 1}, MemorySpace::host, 1}), {"entry 1", "column 5", "1 to 4"});
  check_mentions(complaint({{0, 1}, {0}}), {"2 rows", "1 columns"});
  check_mentions(complaint({{0}, {0}, MemorySpace::host, 2}), {"base must be 0 or 1"});
  const char* misplaced =
      context().backend() == "cpu" ? "computes on the CPU" : "a host pointer was given as a device pointer";
  check_mentions(complaint({{0}, {0}, MemorySpace::device}), {misplaced});

  const krait::HostRows<double> own = A.read_rows();
  check_mentions(error_of([&] {
                   A.set_csr({own.offsets, own.columns, own.values, MemorySpace::device});
                 }),
                 {misplaced});
  check_mentions(error_of([&] {
                   A.set_csr({own.offsets, own.columns, own.values, MemorySpace::host, 1});
                 }),
                 {"start at 0", "index base, 1"});
  check_mentions(error_of([&] { A.set_values(own.values, MemorySpace::device); }), {misplaced});
  check_mentions(error_of([&] { A.set_values(is_last_rank() ? Values(99) : own.values); }), {"99 values"});
  check_mentions(error_of([&] { A.clone().set_values(own.values); }), {"set_coo_pattern"});
  CHECK(holds(A, tridiagonal(4)));
}

TEST_CASE("A rank reads back any of its own rows") {
  const Matrix A = distribute(grid(4, 1));
  const Layout& layout = A.row_layout();
  const krait::HostRows<double> all = own_rows(grid(4, 1), layout);
  for (Index at = 0; at < layout.local_size(); ++at) {
    const krait::HostRows<double> row = A.read_rows(layout.first() + at, 1);
    CHECK(std::ranges::equal(row.columns,
                             std::span(&all.columns[all.offsets[at]], all.offsets[at + 1] - all.offsets[at])));
    CHECK(std::ranges::equal(row.values, std::span(&all.values[all.offsets[at]], row.offsets[1])));
  }
  check_mentions(error_of([&] { A.read_rows(layout.first() + 1, layout.local_size()); }), {"this rank owns"});
}
