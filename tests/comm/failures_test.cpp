// A fault on one rank ends the call on all, or else the job.
#include <fmt/format.h>

#include <stdexcept>

#include "exec/runtime.hpp"
#include "replay/counts.hpp"
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

krait::detail::replay::Faults& faults() { return krait::detail::replay::faults(krait::detail::device_of(context())); }

void check_shared(const std::string& message, std::string_view cause) {
  check_mentions(message, {cause});
  CHECK(krait::detail::runtime(context()).comm->all_equal(std::hash<std::string>()(message)));
  if (context().ranks() > 1) CHECK(message.ends_with(fmt::format(" (on rank {})", context().ranks() - 1)));
}

void throw_on_last_rank() {
  if (is_last_rank()) throw std::runtime_error("the mesh is tangled");
}

}  // namespace

TEST_CASE("A callback's exception on one rank is an error on all, and the solver goes on", "[messages]") {
  const std::string method = GENERATE("cg", "pipecg", "gmres");
  const Matrix A = distribute(grid(6));
  const Vector b = distribute(random_values(36), A.row_layout());
  Vector x = A.right_vector();
  int calls = 0;
  krait::Solver solver(A, "-ksp_type " + method);
  solver.set_preconditioner(krait::Operator<double>(A.row_layout(), [&](const Vector& r, Vector& z) {
    z.copy_from(r);
    if (z.norm() > 0 && ++calls == 4) throw_on_last_rank();
  }));
  check_shared(error_of([&] { (void)solver.solve(b, x); }), "tangled");
  solver.set_monitor([](int /*iteration*/, double /*norm*/) { throw_on_last_rank(); });
  check_shared(error_of([&] { (void)solver.solve(b, x); }), "tangled");
  solver.set_monitor({});
  CHECK(solver.solve(b, x).converged());
}

TEST_CASE("A zero pivot names its rank") {
  const std::string type = GENERATE("ilu", "lu", "bjacobi", "pbjacobi");
  Sparse A = diagonal(Values(12, 1));
  A(11, 11) = 0;
  check_shared(error_of([&] { krait::Preconditioner(distribute(A), "-pc_type " + type).type(); }), "row 11");
}

TEST_CASE("Whichever allocation fails on one rank, all get the same error, nothing leaks, and they can go on",
          "[faults]") {
  const std::string options =
      GENERATE("-ksp_type cg -pc_type gamg -pc_gamg_coarse_eq_limit 12 -pc_gamg_process_eq_limit 1",
               "-ksp_type gmres -pc_type asm -sub_pc_type mcilu", "-ksp_type bcgs -pc_type fieldsplit");
  const Sparse A = grid(6);
  const Values b = random_values(A.rows);
  long turn = 1, survived = 0;
  bool has_converged = false;
  for (;; ++turn) {
    CAPTURE(options, turn);
    const std::size_t held = krait::detail::device_of(context()).held_bytes();
    has_converged = false;
    faults().allocation = is_last_rank() ? turn : 0;
    const std::string message = error_of([&] {
      const Matrix matrix = fit_for(options, distribute(A));
      Vector x = matrix.right_vector();
      has_converged = krait::Solver(matrix, options).solve(distribute(b, x.layout()), x).converged();
    });
    const int was_reached = is_last_rank() && std::exchange(faults().allocation, 0) <= 0 ? 1 : 0;
    CHECK(krait::detail::device_of(context()).held_bytes() == held);
    if (krait::detail::runtime(context()).comm->allreduce(was_reached) == 0) break;
    if (has_converged) {
      ++survived;  // On the CSR arrays, with no private copy.
    } else {
      check_shared(message, "memory");
      check_mentions(message, {" needs ", " bytes"});
    }
  }
  CHECK(has_converged);
  CHECK(turn > 30);
  CHECK(survived > 0);
}

TEST_CASE("A device that fails during set-up's local work is an error on all", "[faults]") {
  faults().wait = is_last_rank() ? 1 : 0;
  check_shared(error_of([] { distribute(grid(6)); }), "has failed");
}

// These end the job, so the tests of the programs run them.

TEST_CASE("device fails while iterating", "[.]") {
  const Matrix A = distribute(tridiagonal(600));
  Vector x = A.right_vector();
  krait::Solver solver(A, "-ksp_type cg -pc_type jacobi");
  const Vector b = distribute(random_values(600), A.row_layout());
  solver.set_up();
  faults().wait = context().rank() > 0 ? 100 : 0;
  CHECK(solver.solve(b, x).converged());
}

TEST_CASE("callback throws before its own collective call", "[.]") {
  const krait::Operator<double> A({context(), 9}, [](const Vector& x, Vector& y) {
    throw_on_last_rank();
    y.fill(x.norm());
  });
  Vector y = A.left_vector();
  CHECK_NOTHROW(A.apply(A.right_vector(), y));
}
