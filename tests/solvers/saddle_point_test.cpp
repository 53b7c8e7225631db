// Block preconditioners for flows: what stands for the Schur complement, and where the fields come from.
#include <algorithm>
#include <numeric>

#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

const std::string upper = "-pc_type fieldsplit -pc_fieldsplit_schur_fact_type upper -ksp_rtol 1e-10 ";

// The cavity's velocities and then its pressures, with upwind convection of the given strength.
System flow(Index n, double viscosity, double wind, Index& pressures) {
  Model model = cavity(n, viscosity);
  for (auto& [place, value] : model.K.entries) {
    const auto [i, j] = place;
    if (i < model.first_pressure && j < model.first_pressure && j < i && value < 0)
      value -= wind, model.K(i, i) += wind;
  }
  System system = eliminated(model);
  pressures = 0;
  for (Index i = 0; i < system.A.rows; ++i) pressures += system.A.entries.contains({i, i}) ? 0 : 1;
  return system;
}

std::vector<Index> own_rows_in(const krait::Layout& layout, Index begin, Index end) {
  std::vector<Index> rows;
  for (Index row = std::max(begin, layout.first()); row < std::min(end, layout.first() + layout.local_size()); ++row)
    rows.push_back(row);
  return rows;
}

int iterations_of(krait::Solver<double>& solver, const System& system, const krait::Layout& layout) {
  Vector x(layout);
  const krait::Result result = solver.solve(distribute(system.b, layout), x);
  CHECK(result.converged());
  CHECK(distance(times(system.A, gather(x)), system.b) < 1e-7 * norm(system.b));
  return result.iterations();
}

}  // namespace

TEST_CASE("The least-squares commutator is as Elman defines it", "[saddle]") {
  Sparse A = saddle_point(4);
  A(0, 1) = -1.5;
  const bool scales = GENERATE(true, false);
  const Index n = 16, m = A.rows - n;
  const auto block = [&](Index top, Index height, Index left, Index width) {
    Dense part(height, Values(width));
    for (const auto& [at, value] : A.entries) {
      if (at.first >= top && at.first < top + height && at.second >= left && at.second < left + width)
        part[at.first - top][at.second - left] = value;
    }
    return part;
  };
  const Dense F = block(0, n, 0, n), B = block(n, m, 0, n), Bt = block(0, n, n, m);
  Dense W = 0.0 * F;
  for (Index i = 0; i < n; ++i) W[i][i] = scales ? 1 / F[i][i] : 1;
  const Dense L = inverse(B * W * Bt), expected = -1.0 * (L * B * W * F * W * Bt * L);
  const Dense M = preconditioner_of(distribute(A), upper + "-fieldsplit_1_pc_type lsc -fieldsplit_1_lsc_pc_type lu " +
                                                       "-fieldsplit_1_pc_lsc_scale_diag " + (scales ? "1" : "0"));
  Dense found;
  for (Index i = n; i < A.rows; ++i) found.emplace_back(M[i].begin() + n, M[i].end());
  CHECK(difference(found, expected) < 1e-12);
  check_mentions(error_of([] { krait::Solver(distribute(grid(4)), "-pc_type lsc").set_up(); }), {"Schur complement"});
}

TEST_CASE("The pressure's mass matrix serves as a field's own matrix, or in the preconditioner's", "[saddle]") {
  Index m = 0;
  const double viscosity = 1e-3;
  const System system = flow(16, viscosity, 0, m);
  const Index n = system.A.rows - m;
  Matrix A = distribute(system.A);
  const krait::Layout& layout = A.row_layout();
  const std::vector<Index> velocities = own_rows_in(layout, 0, n), pressures = own_rows_in(layout, n, n + m);
  const std::string options = upper + "-fieldsplit_pc_type lu";
  if (GENERATE(true, false)) A.set_fields({{"1", pressures}, {"0", velocities}});

  Sparse with_mass = system.A;
  for (Index i = n; i < n + m; ++i) with_mass(i, i) = -1 / viscosity;
  krait::Solver by_pmat(A, options);
  by_pmat.set_preconditioner_matrix(distribute(with_mass));
  const int iterations = iterations_of(by_pmat, system, layout);
  CHECK(iterations <= 25);
  check_mentions(by_pmat.view(), {"preconditioned from a11"});

  const auto of_pressures = krait::Layout::from_local_size(context(), std::ssize(pressures));
  Values uneven = random_values(m);
  for (double& entry : uneven) entry = -std::exp(2 * entry) / viscosity;
  Matrix mass = distribute(diagonal(uneven), of_pressures, of_pressures);
  A.set_field_matrix("1", mass);
  krait::Solver by_field(A, options + " -ksp_gmres_restart 200");
  CHECK(iterations_of(by_field, system, layout) > 2 * iterations);
  mass.set_values(Values(pressures.size(), -1 / viscosity));
  CHECK(iterations_of(by_field, system, layout) == iterations);
  check_mentions(by_field.view(), {"preconditioned from user"});
}

TEST_CASE("A field has its own near-null space", "[saddle]") {
  Sparse A = grid(30);
  Values signs(A.rows);
  for (Index i = 0; i < A.rows; ++i) A(i, i) = 4, signs[i] = i % 7 < 3 ? 1 : -1;
  for (auto& [at, value] : A.entries) value *= signs[at.first] * signs[at.second];
  ++A.rows, ++A.columns, A(900, 900) = 1;
  const System system{A, random_values(A.rows)};
  Matrix matrix = distribute(A);
  const std::vector<Index> rows = own_rows_in(matrix.row_layout(), 0, 900);
  matrix.set_fields({{"u", rows}});
  krait::Solver solver(matrix, "-ksp_rtol 1e-10 -ksp_presolve 0 -pc_type fieldsplit -fieldsplit_u_pc_type gamg");
  const int without = iterations_of(solver, system, matrix.row_layout());
  signs.resize(900);
  const auto of_field = krait::Layout::from_local_size(context(), std::ssize(rows));
  const Vector mode = distribute(signs, of_field);
  matrix.set_field_near_null_space("u", krait::NullSpace<double>({mode}));
  CHECK(iterations_of(solver, system, matrix.row_layout()) < 0.7 * without);

  matrix.set_field_matrix("u", distribute(grid(5)));
  check_mentions(error_of([&] { solver.set_up(); }), {"set_field_matrix", "field u", "900"});
  matrix.set_field_matrix("w", distribute(grid(5)));
  check_mentions(error_of([&] { solver.set_up(); }), {"'w'", "none of that name"});
}

TEST_CASE("With no options, flows get a block preconditioner, in blocks or interleaved", "[saddle][long]") {
  Index m = 0;
  System system = flow(48, 1, GENERATE(0.0, 0.3), m);
  const Index rows = system.A.rows, n = rows - m;
  if (GENERATE(false, true)) {
    for (Index i = n; i < rows; ++i) system.A(i, i) = -1e-3;
  }
  if (GENERATE(false, true)) {
    Values keys(rows);
    for (Index i = 0; i < rows; ++i) keys[i] = i < n ? double(i) / double(n) : double(i - n) / double(m);
    std::vector<Index> order(rows), place(rows);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index i) { return keys[i]; });
    for (Index at = 0; at < rows; ++at) place[order[at]] = at;
    System mixed{{rows, rows, {}}, Values(rows)};
    for (const auto& [at, value] : system.A.entries) mixed.A(place[at.first], place[at.second]) = value;
    for (Index i = 0; i < rows; ++i) mixed.b[place[i]] = system.b[i];
    system = mixed;
  }
  const Matrix A = distribute(system.A);
  krait::Solver solver(A, "-ksp_rtol 1e-8");
  CHECK(iterations_of(solver, system, A.row_layout()) <= 100);
  CHECK(solver.pc_type() == "fieldsplit");
}

TEST_CASE("The Stokes example's recipe does not depend on the units", "[saddle]") {
  const std::string recipe =
      upper + "-pc_fieldsplit_schur_precondition self -fieldsplit_0_pc_type gamg -fieldsplit_1_pc_type ";
  for (const std::string type : {"none", "jacobi"}) {
    for (const double viscosity : {1e-6, 1.0, 1e7}) {
      CAPTURE(type, viscosity);
      Index m = 0;
      const System system = flow(16, viscosity, 0, m);
      const Matrix A = distribute(system.A);
      krait::Solver solver(A, recipe + type);
      CHECK(iterations_of(solver, system, A.row_layout()) <= 90);
    }
  }
}
