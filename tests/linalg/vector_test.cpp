#include <algorithm>
#include <numeric>

#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;
using krait::Layout;
using krait::VectorNorm;

namespace {

Values each(Index n, const std::function<double(Index)>& f) {
  Values values(n);
  for (Index i = 0; i < n; ++i) values[i] = f(i);
  return values;
}

bool holds(const Vector& v, const std::function<double(Index)>& f) {
  const Values expected = each(v.size(), f);
  return distance(gather(v), expected) <= 1e-15 * norm(expected);
}

double dot(const Values& x, const Values& y) { return double(std::inner_product(x.begin(), x.end(), y.begin(), 0.0L)); }

}  // namespace

TEST_CASE("A Layout is PETSc's even split, or each rank's own count") {
  const int ranks = context().ranks();
  const int rank = context().rank();
  const Layout even(context(), 11);
  CHECK(even.local_size() == 11 / ranks + (rank < 11 % ranks ? 1 : 0));
  CHECK(even.owner(even.first()) == rank);
  CHECK(even.owner(10) == ranks - 1);
  CHECK(even == Layout::from_local_size(context(), even.local_size()));

  const Layout own = lopsided(9);
  CHECK(own.size() == 9);
  CHECK(own.owner(5) == 0);
  CHECK(own.owner(6) == ranks - 1);
  CHECK(Layout::from_local_size(context(), 2000000000).size() == Index{2000000000} * ranks);
}

TEST_CASE("A bad Layout is refused on every rank") {
  const bool is_last = context().rank() == context().ranks() - 1;
  check_mentions(error_of([] { Layout(context(), -1).size(); }), {"negative"});
  check_mentions(error_of([&] { Layout::from_local_size(context(), is_last ? -3 : 1); }), {"negative", "-3"});
  check_mentions(error_of([] { Layout(context(), Index{1} << 40).size(); }), {"limit", "more ranks"});
  check_mentions(error_of([] { Layout(context(), 5).owner(5); }), {"row 5"});
  if (context().ranks() > 1) check_mentions(error_of([&] { Layout(context(), is_last ? 4 : 5).size(); }), {"disagree"});
}

TEST_CASE("Vector updates") {
  const Index n = GENERATE(0, 1, 2, 37, 70001);
  const Layout layout = lopsided(n);
  const Values a = random_values(n, 1), b = random_values(n, 2), c = random_values(n, 3);
  const Vector x = distribute(a, layout), y = distribute(b, layout), z = distribute(c, layout);
  Vector v(layout);
  CHECK(holds(v, [](Index) { return 0; }));
  v.fill(3);
  v.scale(0.5);
  CHECK(holds(v, [](Index) { return 1.5; }));
  v.copy_from(z);
  v.axpy(2, x);
  CHECK(holds(v, [&](Index i) { return c[i] + 2 * a[i]; }));
  v = z.clone();
  v.aypx(-3, x);
  CHECK(holds(v, [&](Index i) { return a[i] - 3 * c[i]; }));
  v.waxpy(4, x, y);
  CHECK(holds(v, [&](Index i) { return 4 * a[i] + b[i]; }));
  v.pointwise_multiply(x, y);
  CHECK(holds(v, [&](Index i) { return a[i] * b[i]; }));
  v.pointwise_divide(x, y);
  CHECK(holds(v, [&](Index i) { return a[i] / b[i]; }));
  v.copy_from(z);
  v.multi_axpy({1, 2, 3, 4, 5, 6}, {x, y, z, x, y, x});
  CHECK(holds(v, [&](Index i) { return 11 * a[i] + 7 * b[i] + 4 * c[i]; }));

  v.copy_from(z);
  v.copy_from(v);
  v.axpy(1, v);
  v.multi_axpy({1, 1, 1, 1, 2}, {x, x, x, x, v});
  CHECK(holds(v, [&](Index i) { return 4 * a[i] + 6 * c[i]; }));
}

TEST_CASE("Vector reductions") {
  const Index n = GENERATE(1, 2, 37, 70001);
  const Values a = random_values(n, 1), b = random_values(n, 2);
  const Values sizes = each(n, [&](Index i) { return std::abs(a[i]); });
  const Vector x = distribute(a, lopsided(n)), y = distribute(b, x.layout());
  CHECK(near(x.dot(y), dot(a, b)));
  CHECK(near(x.sum(), dot(a, Values(n, 1))));
  CHECK(near(x.norm(), norm(a)));
  CHECK(near(x.norm(VectorNorm::one), dot(sizes, Values(n, 1))));
  CHECK(x.norm(VectorNorm::infinity) == std::ranges::max(sizes));
  CHECK(x.min() == std::ranges::min(a));
  CHECK(x.max() == std::ranges::max(a));
  const double xx = dot(a, a), xy = dot(a, b);
  CHECK(distance(x.multi_dot({y, x, y, y, x, y}), {xy, xx, xy, xy, xx, xy}) < 1e-12 * xx);
  CHECK(x.multi_dot({}).empty());
}

TEST_CASE("Reductions of an empty vector give their identities") {
  const Vector empty({context(), 0});
  CHECK(empty.sum() == 0);
  CHECK(empty.norm() == 0);
  CHECK(empty.norm(VectorNorm::infinity) == 0);
  CHECK(empty.min() == INFINITY);
  CHECK(empty.max() == -INFINITY);
}

TEST_CASE("Norms neither overflow, underflow nor hide a NaN") {
  const Layout layout(context(), 3);
  for (const double size : {1e-310, 1e-170, 1e-155, 1e170, 1e307}) {
    CHECK(near(distribute({3 * size, 0, -4 * size}, layout).norm(), 5 * size));
  }
  CHECK(distribute({1, INFINITY, 2}, layout).norm() == INFINITY);
  const Vector bad = distribute({1, NAN, 2}, layout);
  for (const double value :
       {bad.norm(), bad.norm(VectorNorm::one), bad.norm(VectorNorm::infinity), bad.min(), bad.max()}) {
    CHECK(std::isnan(value));
  }
}

TEST_CASE("Vectors that do not fit are refused on every rank") {
  Vector x({context(), 6});
  check_mentions(error_of([&] { x.axpy(1, Vector({context(), 5})); }), {"axpy", "sizes disagree", "6", "5"});
  check_mentions(error_of([&] { x.multi_axpy({1, 2}, {x}); }), {"2 factors", "1 vectors"});
  const Values too_many(x.layout().local_size() + (context().rank() == 0 ? 1 : 0));
  check_mentions(error_of([&] { x.set_local_values(too_many); }), {"values were given"});
  if (context().ranks() > 1) check_mentions(error_of([&] { x.dot(Vector(lopsided(6))); }), {"split differently"});
}
