// Several right-hand sides in one call.
#include <numeric>

#include "exec/event_log.hpp"
#include "exec/runtime.hpp"
#include "replay/counts.hpp"
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

struct Several {
  Several(const Matrix& A, const std::vector<Values>& columns) {
    for (const Values& column : columns) b.push_back(distribute(column, A.row_layout())), x.push_back(A.right_vector());
  }

  std::vector<Vector> b, x;
};

// Of very different sizes, which must not meet.
std::vector<Values> columns_for(Index rows, int count) {
  std::vector<Values> columns;
  for (int k = 0; k < count; ++k) {
    columns.push_back(random_values(rows, k + 1));
    for (double& value : columns.back()) value *= std::pow(1e20, k % 5 - 2);
  }
  return columns;
}

// With rows so long that sharing the matrix pays.
Sparse banded(Index n) {
  Sparse A{n, n, {}};
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      if (i == j || (i * j + i + j) % 3 != 0) A(i, j) = i == j ? 0.3 * double(n + i) : -std::cos(double(i * j));
    }
  }
  return A;
}

void check_as_if_alone(const Sparse& A, const Matrix& matrix, const std::string& options, int count) {
  const std::vector<Values> columns = columns_for(A.rows, count);
  Several several(matrix, columns);
  krait::Solver solver(matrix, options + " -ksp_rtol 1e-9");
  const std::vector<krait::Result> results = solver.solve(several.b, several.x);
  REQUIRE(std::ssize(results) == count);
  for (int k = 0; k < count; ++k) {
    CAPTURE(options, k);
    const double residual = distance(times(A, gather(several.x[k])), columns[k]) / norm(columns[k]);
    const krait::Result alone = solver.solve(several.b[k], several.x[k]);
    CHECK(results[k].converged());
    CHECK(residual < 1e-7);
    CHECK(std::abs(results[k].relative_residual() - residual) < 0.01 * residual + 1e-14);
    CHECK(std::abs(results[k].iterations() - alone.iterations()) <= 1);
    CHECK(near(results[k].residual_history()[1], alone.residual_history()[1], 1e-3));
  }
}

long calls(const krait::Context& where, std::string_view event) {
  const auto& tallies = krait::detail::runtime(where).log->tallies();
  return tallies.contains(event) ? tallies.at(event).calls : 0;
}

const std::string multigrid = "-pc_type gamg -pc_gamg_coarse_eq_limit 12 -pc_gamg_process_eq_limit 1";

}  // namespace

TEST_CASE("Each of several right-hand sides is solved as if alone", "[messages]") {
  const auto [more, count] =
      GENERATE(table<std::string, int>({{"", 11},
                                        {"", 2},
                                        {" -ksp_type gmres", 4},
                                        {" -ksp_type gmres -ksp_pc_side right -ksp_gmres_restart 3", 5},
                                        {" -ksp_type bcgs -pc_mg_cycle_type w", 4},
                                        {" -ksp_type minres -mg_levels_pc_type sor", 4},
                                        {" -ksp_type pipecg", 4}}));
  check_as_if_alone(grid(12), distribute(grid(12)), multigrid + more, count);
}

TEST_CASE("Long rows are shared under any preconditioner") {
  const std::string options = GENERATE("-ksp_type cg -pc_type jacobi", "-ksp_type gmres -pc_type sor");
  const Sparse A = banded(60);
  check_as_if_alone(A, distribute(A, lopsided(60), lopsided(60)), options, 5);
}

TEST_CASE("Eight right-hand sides read the matrix and the levels once an iteration") {
  const bool shares_levels = GENERATE(true, false);
  printed_by([&] {
    const krait::Context logged = new_context("-log_view -mat_spmv_format csr");
    if (!shares_levels && logged.backend() != "cpu") return;  // There, a small matrix is not worth the waits.
    const Matrix A = distribute(shares_levels ? grid(12) : banded(60), logged);
    Several several(A, columns_for(A.rows(), 8));
    krait::Solver solver(A,
                         (shares_levels ? multigrid : "-pc_type jacobi") + " -ksp_type cg -ksp_max_it 3 -ksp_rtol 0");
    solver.set_up();
    const char *narrow = shares_levels ? "PCApply" : "MatMult", *wide = shares_levels ? "PCMatApply" : "MatMatMult";
    const long before = calls(logged, narrow);
    (void)solver.solve(several.b, several.x);
    // Only the coarsest level is solved column by column: one application, which makes eight.
    CHECK(calls(logged, narrow) - before == (shares_levels ? 9 * calls(logged, wide) : 0));
    CHECK((calls(logged, wide) >= 3 && calls(logged, wide) <= 5));
  });
}

TEST_CASE("Each right-hand side has its own verdict, and a bad one harms no other") {
  const Sparse A = grid(12);
  std::vector<Values> columns = columns_for(A.rows, 7);
  columns[1].assign(A.rows, 0);
  columns[2][5] = NAN;
  const Matrix matrix = distribute(A);
  Several several(matrix, columns);
  krait::Solver solver(matrix, multigrid + " -ksp_rtol 1e-9");
  const auto results = solver.solve(several.b, several.x);
  CHECK(results[1].iterations() == 0);
  CHECK(results[2].reason() == Reason::diverged_nanorinf);
  CHECK_FALSE(results[2].explanation().empty());
  for (const int k : {0, 1, 3, 4, 5, 6}) {
    CHECK(results[k].converged());
    CHECK(distance(times(A, gather(several.x[k])), columns[k]) <= 1e-9 * norm(columns[k]));
  }

  several.x[2].fill(0), several.x[6].fill(0);
  solver.set_options("-ksp_initial_guess_nonzero -ksp_rtol 1e-8");
  const auto again = solver.solve(several.b, several.x);
  CHECK(again[0].iterations() == 0);
  CHECK(again[6].iterations() > 3);
  solver.set_options("-ksp_error_if_not_converged");
  check_mentions(error_of([&] { (void)solver.solve(several.b, several.x); }), {"right-hand side 2", "NANORINF"});
}

TEST_CASE("Several right-hand sides keep out of a null space") {
  const Sparse A = neumann(12);
  Matrix matrix = distribute(A);
  matrix.set_null_space(krait::NullSpace<double>::constant(matrix.row_layout()));
  std::vector<Values> columns = columns_for(A.rows, 4);
  for (Values& column : columns) column = times(A, column);
  Several several(matrix, columns);
  const auto results = krait::Solver(matrix, multigrid + " -ksp_rtol 1e-9").solve(several.b, several.x);
  for (int k = 0; k < 4; ++k) {
    const Values x = gather(several.x[k]);
    CHECK(results[k].converged());
    CHECK(distance(times(A, x), columns[k]) <= 1e-9 * norm(columns[k]));
    CHECK(std::abs(std::accumulate(x.begin(), x.end(), 0.0)) < 1e-10 * norm(x));
  }
}

TEST_CASE("With no method named, several right-hand sides fall back as one does") {
  const Sparse A = GENERATE(saddle_point(6), tridiagonal(400, -1, 1.5, -1));
  const std::vector<Values> columns = columns_for(A.rows, 5);
  const Matrix matrix = distribute(A);
  Several several(matrix, columns);
  const auto results = krait::Solver(matrix, "-ksp_rtol 1e-8").solve(several.b, several.x);
  for (int k = 0; k < 5; ++k) {
    CHECK(results[k].converged());
    CHECK(distance(times(A, gather(several.x[k])), columns[k]) <= 1.01e-8 * norm(columns[k]));
  }
}

TEST_CASE("A monitor sees one right-hand side after the other") {
  const Matrix A = distribute(grid(12));
  Several several(A, columns_for(A.rows(), 4));
  krait::Solver solver(A, multigrid);
  std::vector<double> seen, expected;
  solver.set_monitor([&](int /*iteration*/, double norm) { seen.push_back(norm); });
  for (const krait::Result& result : solver.solve(several.b, several.x)) {
    expected.insert(expected.end(), result.residual_history().begin(), result.residual_history().end());
  }
  CHECK(seen == expected);
}

TEST_CASE("Several right-hand sides are checked") {
  const Matrix A = distribute(grid(4));
  Several several(A, columns_for(A.rows(), 3));
  krait::Solver solver(A);
  const auto error = [&](std::span<const Vector> b, std::span<Vector> x) {
    return error_of([&] { (void)solver.solve(b, x); });
  };
  CHECK(solver.solve(std::span<const Vector>(), {}).empty());
  check_mentions(error(several.b, std::span(several.x).first(2)), {"3 right-hand sides, but 2 solutions"});
  check_mentions(error(std::span(several.x).first(2), std::span(several.x).last(2)), {"b and x are the same vector"});
  Values shared(A.row_layout().local_size());
  for (const int k : {0, 2}) several.x[k] = Vector::borrow(A.row_layout(), shared.data(), krait::MemorySpace::host);
  check_mentions(error(several.b, several.x), {"two solutions share memory"});
  if (context().ranks() == 1) return;
  const std::size_t count = is_last_rank() ? 1 : 2;
  check_mentions(error(std::span(several.b).first(count), std::span(several.x).first(count)), {"different numbers"});
}

TEST_CASE("Without room for all at once, right-hand sides are solved one by one", "[faults]") {
  const Matrix A = distribute(grid(6));
  Several several(A, columns_for(A.rows(), 4));
  krait::Solver solver(A, multigrid);
  (void)solver.solve(several.b[0], several.x[0]);
  krait::detail::Device& device = krait::detail::device_of(context());
  long& countdown = krait::detail::replay::faults(device).allocation;
  const std::size_t held = device.held_bytes();
  long turn = 1;
  for (;; ++turn) {
    CAPTURE(turn);
    countdown = is_last_rank() ? turn : 0;
    for (const krait::Result& result : solver.solve(several.b, several.x)) CHECK(result.converged());
    CHECK(device.held_bytes() == held);
    if (device.comm().allreduce(is_last_rank() && std::exchange(countdown, 0) <= 0 ? 1 : 0) == 0) break;
  }
  CHECK(turn > 30);
}
