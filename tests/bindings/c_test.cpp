// What the C interface's compatibility test cannot reach: device arrays, exceptions, and wilder arguments.
#include <krait/krait.h>

#include <numeric>

#include "bindings/c/handles.hpp"
#include "exec/buffer.hpp"
#include "exec/runtime.hpp"
#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;

namespace {

template <class Item>
krait_array host(std::vector<Item>& items) {
  return {items.data(), std::ssize(items), std::is_integral_v<Item> ? KRAIT_INT32 : KRAIT_DOUBLE, KRAIT_HOST};
}

krait_array device(Vector& v) { return {v.data(), v.layout().local_size(), KRAIT_DOUBLE, KRAIT_DEVICE}; }

// 2 I, with three rows on each rank.
struct Twice {
  Twice() {
    std::iota(places.begin(), places.end(), 3 * context().rank());
    REQUIRE(krait_matrix_create(&handle, KRAIT_DOUBLE, 3, 3, 1, 0, &A) == KRAIT_SUCCESS);
    REQUIRE(krait_matrix_set_coo_pattern(A, host(places), host(places)) == KRAIT_SUCCESS);
    REQUIRE(krait_matrix_set_values(A, host(values)) == KRAIT_SUCCESS);
    REQUIRE(krait_solver_create(A, "-ksp_type cg -pc_type none", nullptr, &solver) == KRAIT_SUCCESS);
  }
  Twice(const Twice&) = delete;
  Twice& operator=(const Twice&) = delete;
  ~Twice() {
    krait_matrix_destroy(A);
    krait_solver_destroy(solver);
  }

  krait_status solve() { return krait_solver_solve(solver, host(values), host(x)); }

  krait_context handle{context()};
  std::vector<int> places = std::vector<int>(3);
  Values values = Values(3, 2), x = Values(3, 0);
  krait_matrix* A = nullptr;
  krait_solver* solver = nullptr;
};

void check_refused(krait_status status, const std::string& cause) {
  CHECK(status == KRAIT_INVALID_INPUT);
  check_mentions(krait_message(), {cause});
}

}  // namespace

TEST_CASE("The C interface assembles from device arrays, and solves on them", "[device]") {
  Twice system;
  const krait::Layout layout(context(), 3 * krait::Index{context().ranks()});
  Vector fours(layout), b(layout), x(layout);
  fours.fill(4);
  b.fill(2);
  using Indices = krait::detail::Buffer<int>;
  const Indices offsets(krait::detail::device_of(context()), std::vector{0, 1, 2, 3}, "offsets");
  const Indices columns(krait::detail::device_of(context()), system.places, "columns");
  REQUIRE(krait_matrix_set_csr(system.A, {offsets.data(), 4, KRAIT_INT32, KRAIT_DEVICE},
                               {columns.data(), 3, KRAIT_INT32, KRAIT_DEVICE}, device(fours)) == KRAIT_SUCCESS);
  REQUIRE(krait_solver_solve(system.solver, device(b), device(x)) == KRAIT_SUCCESS);
  CHECK(x.local_values() == Values(3, 0.5));

  REQUIRE(krait_matrix_add_values(system.A, device(fours)) == KRAIT_SUCCESS);
  const auto multiply = [](krait_array in, krait_array out, void* A) {
    return krait_matrix_apply(static_cast<krait_matrix*>(A), in, out);
  };
  for (const krait_memory_space space : {KRAIT_HOST, KRAIT_DEVICE}) {
    krait_matrix* shell = nullptr;
    REQUIRE(krait_matrix_from_function(&system.handle, KRAIT_DOUBLE, 3, space, multiply, system.A, &shell) == 0);
    x.fill(0);
    CHECK(krait_matrix_apply(shell, device(b), device(x)) == KRAIT_SUCCESS);
    CHECK(x.local_values() == Values(3, 16));
    krait_matrix_destroy(shell);
  }
  check_refused(krait_matrix_set_csr(system.A, host(system.places), host(system.places), device(fours)), "all be on");
}

TEST_CASE("The C interface takes block CSR in either order", "[bsr]") {
  const krait_context handle{context()};
  const int base = GENERATE(0, 1);
  std::vector offsets{base, base + 1}, columns{(context().rank() + 1) % context().ranks() + base};
  Values values{1, 2, 3, 4}, x{1, 10}, y(2);
  krait_matrix* A = nullptr;
  const auto set = [&](krait_block_order order) {
    return krait_matrix_set_bsr(A, host(offsets), host(columns), host(values), order);
  };
  const auto product = [&] { return krait_matrix_apply(A, host(x), host(y)) == KRAIT_SUCCESS ? y : Values{}; };
  REQUIRE(krait_matrix_create(&handle, KRAIT_DOUBLE, 2, 2, 2, base, &A) == KRAIT_SUCCESS);
  CHECK(set(KRAIT_ROW_MAJOR) == KRAIT_SUCCESS);
  CHECK(product() == Values{21, 43});
  CHECK(set(KRAIT_COLUMN_MAJOR) == KRAIT_SUCCESS);
  CHECK(product() == Values{31, 42});

  check_refused(set(is_last_rank() ? 2 : KRAIT_ROW_MAJOR), "2 is neither KRAIT_ROW_MAJOR nor");
  if (is_last_rank()) columns[0] = -1;
  check_refused(set(KRAIT_ROW_MAJOR), "block column -1");
  values = {5, 6, 7, 8};
  CHECK(krait_matrix_set_values(A, host(values)) == KRAIT_SUCCESS);
  CHECK(product() == Values{75, 86});
  krait_matrix_destroy(A);

  REQUIRE(krait_matrix_create(&handle, KRAIT_DOUBLE, 2, 4, 2, base, &A) == KRAIT_SUCCESS);
  check_refused(set(KRAIT_ROW_MAJOR), "as many columns as rows");
  krait_matrix_destroy(A);
}

TEST_CASE("Null handles and senseless arguments give a status, on every rank") {
  Twice system;
  const bool last = is_last_rank();
  krait_matrix* made = system.A;
  check_refused(krait_matrix_create(nullptr, KRAIT_DOUBLE, 1, 1, 1, 0, &made), "the context is null");
  CHECK(made == nullptr);
  check_refused(krait_matrix_assemble(nullptr), "krait_matrix_assemble: the matrix is null");
  check_refused(krait_solver_set_up(nullptr), "the solver is null");
  check_refused(krait_matrix_create(&system.handle, KRAIT_INT32, 1, 1, 1, 0, &made), "scalar type is KRAIT_INT32");
  check_refused(krait_matrix_create(&system.handle, KRAIT_DOUBLE, 1, 1, 1, last ? 2 : 0, &made), "index base");
  check_refused(krait_matrix_create(&system.handle, KRAIT_DOUBLE, last ? -1 : 1, 1, 1, 0, &made), "negative");
  check_refused(krait_matrix_create(&system.handle, KRAIT_DOUBLE, 1, 1, 1, 0, last ? nullptr : &made), "null");
  check_refused(krait_matrix_write(system.A, last ? nullptr : "never"), "the path is null");
  check_refused(krait_solver_set_options(system.solver, last ? "-ksp_type 'cg" : ""), "not closed");
  check_refused(krait_solver_set_preconditioner(system.solver, last ? nullptr : system.A), "the matrix is null");
  check_refused(krait_solver_solve(system.solver, host(system.x), host(system.x)), "b and x");
  check_refused(krait_solver_solve_several(system.solver, -1, nullptr, nullptr), "negative");

  for (const krait_array& odd : {krait_array{system.places.data(), -3, KRAIT_INT32, KRAIT_HOST},
                                 krait_array{system.places.data(), 3, KRAIT_INT32, 7}, host(system.values)}) {
    CHECK(krait_matrix_set_coo_pattern(system.A, last ? odd : host(system.places), host(system.places)) ==
          KRAIT_INVALID_INPUT);
  }
  if (context().ranks() > 1) {
    const krait_array b = host(system.values), x = host(system.x);
    check_refused(krait_solver_solve_several(system.solver, last ? 0 : 1, &b, &x), "disagree");
    check_refused(krait_matrix_create(&system.handle, last ? KRAIT_FLOAT : KRAIT_DOUBLE, 1, 1, 1, 0, &made),
                  "disagree");
  }
  CHECK(system.solve() == KRAIT_SUCCESS);
  CHECK(system.x == Values(3, 1));
}

TEST_CASE("No exception crosses the C interface, and a failed solve keeps its result") {
  Twice system;
  krait_solver_set_monitor(
      system.solver, [](int, double, void*) { return is_last_rank() ? throw std::bad_alloc() : 0; }, nullptr);
  CHECK(system.solve() == KRAIT_OUT_OF_MEMORY);
  krait_solver_set_monitor(system.solver, nullptr, nullptr);
  krait_solver_set_stopping_test(
      system.solver, [](int, double, void*) { return 99; }, nullptr);
  check_refused(system.solve(), "99");

  krait_solver_set_stopping_test(system.solver, nullptr, nullptr);
  krait_solver_set_options(system.solver, "-ksp_max_it 0 -ksp_error_if_not_converged");
  CHECK(system.solve() == KRAIT_NOT_CONVERGED);
  REQUIRE(krait_solver_result(system.solver, 0) != nullptr);
  CHECK(krait_solver_result(system.solver, 0)->reason == KRAIT_DIVERGED_ITS);
  CHECK(krait_solver_result(system.solver, 0)->scaled_residual == 1);
}

TEST_CASE("The C interface takes prolongations for -pc_type mg") {
  Twice system;
  krait_matrix* P = nullptr;
  std::vector<int> columns(3, context().rank());
  Values ones(3, 1);
  REQUIRE(krait_matrix_create(&system.handle, KRAIT_DOUBLE, 3, 1, 1, 0, &P) == KRAIT_SUCCESS);
  REQUIRE(krait_matrix_set_coo_pattern(P, host(system.places), host(columns)) == KRAIT_SUCCESS);
  REQUIRE(krait_matrix_set_values(P, host(ones)) == KRAIT_SUCCESS);
  krait_matrix* const none = nullptr;
  check_refused(krait_matrix_set_prolongations(system.A, 1, nullptr, nullptr), "the array of prolongations");
  check_refused(krait_matrix_set_prolongations(system.A, 1, &none, nullptr), "null");
  check_refused(krait_matrix_set_prolongations(system.A, -1, &P, nullptr), "is -1");
  check_refused(krait_matrix_set_prolongations(system.A, 1, &P, &P), "restriction 0");
  CHECK(krait_matrix_set_prolongations(system.A, 1, &P, nullptr) == KRAIT_SUCCESS);
  krait_matrix_destroy(P);

  REQUIRE(krait_solver_set_options(system.solver, "-pc_type mg -ksp_rtol 1e-10") == KRAIT_SUCCESS);
  CHECK(system.solve() == KRAIT_SUCCESS);
  CHECK(distance(system.x, ones) < 1e-9);
}

TEST_CASE("The C interface takes a discrete gradient, and a field's own matrix and near-null space") {
  Twice system;
  const int node = 3 * context().rank();
  krait_matrix *G = nullptr, *P = nullptr;
  std::vector<int> edges{node, node, node + 1, node + 1, node + 2, node + 2}, first{node}, own{context().rank()};
  std::vector<int> ends{node, node + 1, node + 1, node + 2, node, node + 2};
  Values signs{-1, 1, -1, 1, -1, 1}, corners{0, 0, 1, 0, 0, 1}, two{2};
  REQUIRE(krait_matrix_create(&system.handle, KRAIT_DOUBLE, 3, 3, 1, 0, &G) == KRAIT_SUCCESS);
  REQUIRE(krait_matrix_set_coo_pattern(G, host(edges), host(ends)) == KRAIT_SUCCESS);
  REQUIRE(krait_matrix_set_values(G, host(signs)) == KRAIT_SUCCESS);
  check_refused(krait_matrix_set_discrete_gradient(system.A, nullptr, host(corners)), "null");
  check_refused(krait_matrix_set_discrete_gradient(system.A, G, host(two)), "2 or 3 coordinates");
  CHECK(krait_matrix_set_discrete_gradient(system.A, G, host(corners)) == KRAIT_SUCCESS);
  krait_matrix_destroy(G);
  REQUIRE(krait_solver_set_options(system.solver, "-pc_type ams -ksp_rtol 1e-10") == KRAIT_SUCCESS);
  CHECK(system.solve() == KRAIT_SUCCESS);
  CHECK(distance(system.x, Values(3, 1)) < 1e-9);

  const krait_field field{"u", host(first), 1};
  const krait_array mode = host(two);
  REQUIRE(krait_matrix_set_fields(system.A, 1, &field) == KRAIT_SUCCESS);
  REQUIRE(krait_matrix_create(&system.handle, KRAIT_DOUBLE, 1, 1, 1, 0, &P) == KRAIT_SUCCESS);
  REQUIRE(krait_matrix_set_coo_pattern(P, host(own), host(own)) == KRAIT_SUCCESS);
  REQUIRE(krait_matrix_set_values(P, host(two)) == KRAIT_SUCCESS);
  check_refused(krait_matrix_set_field_matrix(system.A, nullptr, P), "null");
  check_refused(krait_matrix_set_field_near_null_space(system.A, "u", 0, &mode), "not 0");
  CHECK(krait_matrix_set_field_near_null_space(system.A, "u", 1, &mode) == KRAIT_SUCCESS);
  CHECK(krait_matrix_set_field_matrix(system.A, "u", P) == KRAIT_SUCCESS);
  krait_matrix_destroy(P);
  REQUIRE(krait_solver_set_options(system.solver, "-pc_type fieldsplit") == KRAIT_SUCCESS);
  CHECK(system.solve() == KRAIT_SUCCESS);
  CHECK(distance(system.x, Values(3, 1)) < 1e-9);
}
