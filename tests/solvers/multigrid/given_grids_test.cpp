// -pc_type mg, and smoothers that differ before and after the coarse correction.
#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

// Linear interpolation onto n points from every second one, times `factor`; or its transpose.
Sparse interpolation(Index n, double factor = 1, bool is_transposed = false) {
  Sparse P{is_transposed ? n / 2 : n, is_transposed ? n : n / 2, {}};
  for (Index coarse = 0; coarse < n / 2; ++coarse) {
    for (const Index step : {0, 1, 2})
      (is_transposed ? P(coarse, 2 * coarse + step) : P(2 * coarse + step, coarse)) = factor * (step == 1 ? 1 : 0.5);
  }
  return P;
}

Matrix spread(const Sparse& A, const krait::Context& where = context()) {
  return distribute(A, lopsided(A.rows, where), lopsided(A.columns, where));
}

Matrix with_grids(const Sparse& whole, Index coarsest, const krait::Context& where = context()) {
  Matrix A = spread(whole, where);
  std::vector<Matrix> prolongations;
  for (Index n = whole.rows; n > coarsest; n /= 2) prolongations.push_back(spread(interpolation(n), where));
  A.set_prolongations(prolongations);
  return A;
}

Values plus(Values x, double factor, const Values& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y[i];
  return x;
}

}  // namespace

TEST_CASE("A cycle on the user's grids is the textbook's") {
  constexpr Index n = 15;
  const Sparse whole = tridiagonal(n), P = interpolation(n);
  // Injection is no multiple of P^T.
  const bool injects = GENERATE(false, true);
  const int steps_after = GENERATE(1, 3);
  CAPTURE(injects, steps_after);
  Sparse R = interpolation(n, 1, true);
  if (injects) std::erase_if(R.entries, [](const auto& entry) { return entry.second != 1; });

  const Values r = random_values(n);
  const auto smooth = [&](const Values& x) { return plus(x, 0.6 / 2, plus(r, -1, times(whole, x))); };
  Sparse coarse{n / 2, n / 2, {}};
  for (Index j = 0; j < n / 2; ++j) {
    Values unit(n / 2);
    unit[j] = 1;
    for (Index i = 0; const double entry : times(R, times(whole, times(P, unit)))) coarse(i++, j) = entry;
  }
  Values expected = smooth(Values(n));
  expected = plus(expected, 1, times(P, dense_solution({coarse, times(R, plus(r, -1, times(whole, expected)))})));
  for (int step = 0; step < steps_after; ++step) expected = smooth(expected);

  Matrix A = spread(whole);
  A.set_prolongations({spread(P)}, injects ? std::vector{spread(R)} : std::vector<Matrix>{});
  const std::string options =
      "-pc_type mg -mg_levels_ksp_type richardson -mg_levels_ksp_richardson_scale 0.6 -mg_levels_ksp_max_it 1 "
      "-mg_levels_pc_type jacobi";
  const krait::Preconditioner M(A, options + (steps_after == 1 ? "" : " -mg_levels_up_ksp_max_it 3"));
  Vector z = A.right_vector();
  M.apply(distribute(r, A.row_layout()), z);
  CHECK(relative_error(gather(z), expected) < 1e-12);

  // CG needs a symmetric cycle.
  krait::Solver solver(A, options + (steps_after == 1 ? "" : " -pc_mg_distinct_smoothup -mg_levels_up_ksp_max_it 3"));
  CHECK(solver.ksp_type() == (injects || steps_after != 1 ? "gmres" : "cg"));
}

TEST_CASE("Multigrid on the user's grids takes as many iterations on any size") {
  // The largest stops at a grid that is too large to invert, where algebraic multigrid goes on.
  const auto [n, coarsest] = GENERATE(table<Index, Index>({{63, 3}, {1023, 3}, {8191, 2047}}));
  const std::string partitioning = GENERATE("even", "nonzeros");
  CAPTURE(n, partitioning);
  const krait::Context own = new_context("-mat_partitioning_type " + partitioning);
  const Sparse whole = tridiagonal(n);
  const Values exact = random_values(n);
  Matrix A = with_grids(whole, coarsest, own).clone();
  Vector x = A.right_vector();
  krait::Solver solver(A, "-pc_type mg -ksp_rtol 1e-12");
  for (const double factor : {1, 3}) {
    A.scale(factor);
    const krait::Result result = solver.solve(distribute(times(scaled(whole, factor), exact), A.row_layout()), x);
    CHECK(result.iterations() <= (coarsest == 3 ? 15 : 30));
    CHECK(relative_error(gather(x), exact) < 1e-7);
  }
  check_mentions(solver.view(), {"type: mg", "level 2: rows=" + std::to_string(n / 4), "refreshes=1"});
}

TEST_CASE("Grids that do not fit are refused, and the old ones stay") {
  Matrix A = with_grids(tridiagonal(15), 3);
  const Matrix P = spread(interpolation(15)), R = spread(interpolation(15, 1, true));
  check_mentions(error_of([&] { A.set_prolongations({R}); }), {"rows of prolongation 0", "sizes disagree"});
  check_mentions(error_of([&] { A.set_prolongations({P, P}); }), {"rows of prolongation 1", "sizes disagree"});
  check_mentions(error_of([&] { A.set_prolongations({P}, {P}); }), {"restriction 0", "sizes disagree"});
  check_mentions(error_of([&] { A.set_prolongations({P}, {R, R}); }), {"1 prolongations, but 2 restrictions"});
  check_mentions(error_of([&] { A.set_prolongations({Matrix(P.row_layout(), P.column_layout())}); }),
                 {"not assembled"});
  check_mentions(krait::Solver(A, "-pc_type mg").view(), {"levels=3"});
  A.set_prolongations({});
  check_mentions(error_of([&] { krait::Solver(A, "-pc_type mg").set_up(); }), {"set_prolongations", "-pc_type gamg"});
}
