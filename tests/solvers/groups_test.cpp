// Ranks that share a GPU. Each test runs with one group, with pairs, and with groups whose ranks alternate.
#include <fmt/format.h>

#include <numeric>

#include "support/arrays.hpp"
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::detail::runtime;

namespace {

krait::Context in_groups(const std::string& options = "") {
  REQUIRE(context().ranks() > 1);
  const int size = GENERATE(99, 2, 0);
  const bool alternates = size == 0 && context().backend() == "replay";
  return new_context(fmt::format("-device_group_size {} {}", size == 0 ? 3 : size, options),
                     alternates ? krait::GpuResources{.device = context().rank() % 2} : krait::GpuResources{});
}

Matrix lopsided_matrix(const Sparse& A, const krait::Context& where) {
  return distribute(A, lopsided(A.rows, where), lopsided(A.rows, where));
}

Values check_solves(krait::Solver<double>& solver, const Sparse& A, const krait::Layout& rows) {
  const Values expected = random_values(A.rows);
  Vector x(rows);
  const krait::Result result = solver.solve(distribute(times(A, expected), rows), x);
  CAPTURE(result.explanation());
  CHECK(result.converged());
  CHECK(distance(gather(x), expected) < 1e-6);
  return result.residual_history();
}

long copies_to_card(const krait::Context& where) { return runtime(where).log->tallies().at("GroupCollect").calls; }

}  // namespace

TEST_CASE("Groups solve with every method, and only their drivers use the GPU", "[groups]") {
  const krait::Context where = in_groups();
  const Sparse A = grid(9);
  for (const std::string& options : all_solvers()) {
    CAPTURE(options);
    const Matrix matrix = fit_for(options, lopsided_matrix(A, where));
    krait::Solver solver(matrix, options + " -ksp_rtol 1e-10");
    check_solves(solver, A, matrix.row_layout());
  }
  const krait::detail::Group& group = *runtime(where).group;
  CHECK((group.card_if_open() != nullptr) == group.drives());
  CHECK(where.backend() == context().backend());
  check_mentions(krait::Solver(distribute(A, where)).view(), {"Groups: ", "Back end: " + where.backend()});
  const std::string map = where.placement_view();
  if (where.rank() == 0) check_mentions(map, {"driven by rank 0"});
}

TEST_CASE("Groups move a pattern once, and values only when they change", "[groups]") {
  const krait::Context where = in_groups("-log_nvtx -log_view");
  Sparse now = grid(10, 1);
  Matrix A = lopsided_matrix(now, where);
  krait::Solver solver(A, "-ksp_rtol 1e-10");
  auto moves_in_a_solve = [&, before = 0L]() mutable {
    check_solves(solver, now, A.row_layout());
    return copies_to_card(where) - std::exchange(before, copies_to_card(where));
  };
  CHECK(moves_in_a_solve() == 4);
  CHECK(moves_in_a_solve() == 1);
  A.scale(3), now = scaled(now, 3);
  CHECK(moves_in_a_solve() == 2);
  solver = krait::Solver(A, "-pc_type gamg -ksp_rtol 1e-10");
  CHECK(moves_in_a_solve() == 1);
  if (where.rank() == 0) A.add(0, 99, 0.5), A.add(99, 0, 0.25);
  A.assemble();
  now(0, 99) += 0.5, now(99, 0) += 0.25;
  CHECK(moves_in_a_solve() == 4);
  runtime(where).is_users = false;  // No report at the end.
}

TEST_CASE("Arrays longer than a group's shared memory arrive whole", "[groups]") {
  const krait::Context where = in_groups();
  krait::detail::Group& group = *runtime(where).group;
  std::vector<Index> own(where.rank() == 1 ? 7 : 2500001), back(own.size());
  std::iota(own.begin(), own.end(), Index{where.rank()} << 32);
  const auto on_card = group.room_for<Index>(own.size(), "a test");
  group.collect<Index>(own, on_card.data());
  const std::vector<Index> all = on_card.download();
  CHECK(std::ranges::adjacent_find(all, std::greater_equal()) == all.end());
  group.deal<Index>(on_card.data(), back);
  CHECK(std::ranges::equal(back, own));
}

TEST_CASE("Null spaces, guesses and several right-hand sides reach the drivers", "[groups]") {
  const krait::Context where = in_groups();
  const Sparse A = neumann(12);
  Matrix matrix = lopsided_matrix(A, where);
  matrix.set_null_space(krait::NullSpace<double>::constant(matrix.row_layout()));
  std::vector<Vector> b, x;
  for (const int seed : {1, 2, 3}) {
    b.push_back(distribute(times(A, random_values(A.rows, seed)), matrix.row_layout()));
    x.push_back(matrix.right_vector());
  }
  krait::Solver solver(matrix, "-ksp_rtol 1e-10 -ksp_initial_guess_nonzero");
  for (const krait::Result& result : solver.solve(b, x)) CHECK((result.converged() && result.iterations() > 0));
  for (std::size_t k = 0; k < x.size(); ++k) {
    CHECK(distance(times(A, gather(x[k])), gather(b[k])) < 1e-8);
    CHECK(std::abs(x[k].sum()) < 1e-9);
  }
  CHECK(solver.solve(b[1], x[1]).iterations() == 0);

  const auto iterations = [](const krait::Context& on) {
    const auto [K, load] = krait::gallery<double>(on, "elasticity:7");
    Vector u = K.right_vector();
    return krait::Solver(K, "-pc_type gamg -ksp_rtol 1e-8").solve(load, u).iterations();
  };
  CHECK(iterations(where) <= iterations(context()) + 3);
}

TEST_CASE("In groups, a Preconditioner follows the matrix of a field", "[groups]") {
  const krait::Context where = in_groups();
  Matrix A = distribute(diagonal(Values(12, 1)), where);
  const krait::Layout& rows = A.row_layout();
  std::vector<Index> halves[2];
  for (Index i = 0; i < rows.local_size(); ++i) halves[i % 2].push_back(rows.first() + i);
  A.set_fields({{"0", halves[0]}, {"1", halves[1]}});
  const auto of_field = krait::Layout::from_local_size(where, std::ssize(halves[1]));
  Matrix own = distribute(diagonal(Values(of_field.size(), 1)), of_field, of_field);
  A.set_field_matrix("1", own);
  const krait::Preconditioner<double> M(A, "-pc_type fieldsplit -fieldsplit_pc_type jacobi");
  Vector r(rows), z(rows);
  r.fill(1);
  own.scale(4);
  M.apply(r, z);
  CHECK(z.min() == 0.25);
}

TEST_CASE("Callbacks run on all ranks of groups, and may be collective", "[groups]") {
  const krait::Context where = in_groups();
  const Sparse A = grid(10);
  const Matrix matrix = lopsided_matrix(A, where);
  const krait::Layout& rows = matrix.row_layout();
  krait::Solver solver(matrix, "-pc_type gamg -ksp_rtol 1e-10"), other(matrix, "-ksp_rtol 1e-10");
  Values norms;
  solver.set_monitor([&](int iteration, double norm) {
    norms.push_back(norm);
    if (iteration == 1) check_solves(other, A, rows), check_mentions(solver.view(), {"gamg"});
  });
  CHECK(check_solves(solver, A, rows) == norms);

  Vector x = distribute(Values(A.rows, 5), rows);
  solver.set_monitor([&](int, double) { is_last_rank() ? throw krait::Error("tired") : void(); });
  check_mentions(error_of([&] { (void)solver.solve(x.clone(), x); }),
                 {"tired", fmt::format("rank {}", where.ranks() - 1)});
  CHECK(x.min() == 5);
  solver.set_monitor({});
  solver.set_stopping_test(
      [](int iteration, double) { return iteration == 1 ? krait::Reason::converged_user : krait::Reason::iterating; });
  CHECK(solver.solve(x.clone(), x).reason() == krait::Reason::converged_user);

  // With a matrix-free operator, the method runs on all ranks and only multigrid is gathered.
  const krait::Operator<double> shell(rows, [&](const Vector& in, Vector& out) { matrix.apply(in, out); });
  krait::Solver matrix_free(shell, "-pc_type gamg -ksp_rtol 1e-10");
  matrix_free.set_preconditioner_matrix(matrix);
  CHECK(check_solves(matrix_free, A, rows).size() < 20);
  check_mentions(matrix_free.view(), {"on the GPU of each group"});
}

TEST_CASE("Device arrays serve on every rank of a group", "[groups]") {
  const krait::Context where = in_groups();
  constexpr auto device = krait::MemorySpace::device;
  const Sparse A = grid(8, 1);
  const krait::Layout rows = lopsided(A.rows, where);
  const krait::HostRows<double> own = own_rows(A, rows);
  const UsersArray<Index> offsets(own.offsets, device, where), columns(own.columns, device, where);
  UsersArray<double> values(own.values, device, where), solution(Values(rows.local_size()), device, where);
  const Matrix matrix = Matrix::borrow(rows, {offsets.span(), columns.span(), values.span(), device});
  krait::Solver solver(matrix, "-ksp_rtol 1e-10");
  values.write(own_rows(scaled(A, 2), rows).values);

  const Values expected = random_values(A.rows);
  const Values own_load = distribute(times(scaled(A, 2), expected), rows).local_values();
  Vector b(rows), x = Vector::borrow(rows, solution.span().data(), device);
  krait::detail::Device& card = krait::detail::device_of(where).card();
  CHECK((rows.local_size() == 0 || card.why_not_in(device, b.data()).empty()));
  card.copy(b.data(), own_load.data(), own_load.size() * sizeof(double));
  CHECK(solver.solve(b, x).converged());
  CHECK(distance(gather(Vector(rows, solution.read())), expected) < 1e-7);

  if (rows.local_size() == 0) return;
  b.write_on_host()[0] = 42;
  CHECK(card.read(b.data()) == 42);
}

TEST_CASE("A failure on a driver is explained on every rank, in the user's numbering", "[groups]") {
  Sparse A = grid(10);
  A(77, 77) = 0;
  const Matrix matrix = lopsided_matrix(A, in_groups());
  Vector x = matrix.right_vector();
  const krait::Result result = krait::Solver(matrix, "-pc_type sor").solve(distribute(Values(100, 1), x.layout()), x);
  check_mentions(result.explanation(), {"row 77"});
  check_mentions(error_of([&] { krait::Preconditioner<double>(matrix, "-pc_type sor"); }), {"row 77"});
  check_mentions(error_of([&] { krait::Solver(matrix, "-pc_type mg").set_up(); }), {"needs the prolongations"});
}
