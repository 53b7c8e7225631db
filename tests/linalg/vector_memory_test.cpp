#include <numeric>

#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;
using krait::MemorySpace;

TEST_CASE("A host view is a span, and a writing one holds the Vector until it ends") {
  Vector v(lopsided(5));
  {
    const auto view = v.write_on_host();
    CHECK(std::ssize(view) == v.layout().local_size());
    std::iota(view.begin(), view.end(), v.layout().first());
    check_mentions(error_of([&] { v.fill(1); }), {"host view"});
    check_mentions(error_of([&] { v.read_on_host(); }), {"host view"});
  }
  v.scale(2);
  for (double& entry : v.write_on_host()) entry += 1;
  CHECK(gather(v) == Values{1, 3, 5, 7, 9});

  const auto outliving = v.clone().read_on_host();
  CHECK(Values(outliving.begin(), outliving.end()) == v.local_values());
}

TEST_CASE("A borrowed host array is always up to date, both ways") {
  const krait::Layout layout = lopsided(6);
  const Matrix A = distribute(diagonal(Values(6, 4)), layout, layout);
  Values rhs(layout.local_size(), 8), solution(layout.local_size(), 1);
  const Vector b = Vector::borrow(layout, rhs.data(), MemorySpace::host);
  Vector x = Vector::borrow(layout, solution.data(), MemorySpace::host);
  const auto all = [&](double value) { return Values(layout.local_size(), value); };
  x.axpy(1, b);
  CHECK(solution == all(9));
  std::fill(rhs.begin(), rhs.end(), 2);
  CHECK(b.sum() == 12);
  A.apply(b, x);
  CHECK(solution == all(8));
  CHECK(krait::Solver(A).solve(b, x).converged());
  CHECK(solution == all(0.5));
  x.multi_axpy({1, 2}, {x, b});
  for (double& entry : x.write_on_host()) entry += 1;
  CHECK(solution == all(6));
  CHECK(rhs == all(2));
}

TEST_CASE("Bad borrowed arrays are refused on every rank, and stay untouched") {
  const auto layout = krait::Layout::from_local_size(context(), 4);
  const bool is_last = context().rank() == context().ranks() - 1;
  Values array(8, 3);
  check_mentions(error_of([&] { Vector::borrow(layout, is_last ? nullptr : array.data(), MemorySpace::host); }),
                 {"null"});
  check_mentions(
      error_of([&] { Vector::borrow(layout, array.data(), MemorySpace::device); }),
      {context().backend() != "cpu" ? "a host pointer was given as a device pointer" : "computes on the CPU"});

  const Matrix A = distribute(tridiagonal(layout.size()), layout, layout);
  const Vector b = Vector::borrow(layout, array.data(), MemorySpace::host);
  Vector x = Vector::borrow(layout, array.data() + (is_last ? 3 : 4), MemorySpace::host);
  check_mentions(error_of([&] { (void)krait::Solver(A).solve(b, x); }), {"b and x share memory"});
  check_mentions(error_of([&] { A.apply(b, x); }), {"x and y share memory"});
  CHECK(array == Values(8, 3));
}
