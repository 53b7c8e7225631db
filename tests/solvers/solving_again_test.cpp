// One Solver over many systems.
#include "support/arrays.hpp"
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Solver;

namespace {

Sparse grid_at(int step, double wind = 0) {
  Sparse A = grid(6, wind);
  for (Index row = 0; row < A.rows; ++row) A(row, row) += double(row % 5 * step);
  return A;
}

struct Stepper {
  explicit Stepper(const Sparse& first, const krait::Context& where = context()) : A(distribute(first, where)) {}

  void set(const Sparse& next) { A.set_values(own_rows(next, A.row_layout()).values); }
  Values history(Solver<double>& solver) { return solver.solve(b, x).residual_history(); }

  Matrix A;
  Values rhs = random_values(A.rows());
  Vector b = distribute(rhs, A.row_layout());
  Vector x = A.right_vector();
};

}  // namespace

TEST_CASE("New values give what a new Solver would, and from the second solve on nothing is allocated") {
  const std::string options = GENERATE(from_range(plain_solvers()));
  const double wind = options.starts_with("-ksp_type cg") ? 0 : 1;
  Stepper s(grid_at(0, wind));
  Solver solver(s.A, options);
  const krait::detail::Device& device = krait::detail::device_of(context());
  for (int step = 0; step < 3; ++step) {
    CAPTURE(options, step);
    const long before = device.allocations();
    s.set(grid_at(step, wind));
    const Values history = s.history(solver);
    if (step > 0) CHECK(device.allocations() == before);
    CHECK(history == solve(grid_at(step, wind), s.rhs, options).result.residual_history());
  }
}

TEST_CASE("Memory is flat over many steps of refreshing and solving, in every format") {
  const krait::Context own =
      new_context(krait::Options().set("mat_spmv_format", GENERATE("auto", "sliced", "teams", "csr")));
  const double wind = GENERATE(0.0, 1.0);
  Stepper s(grid_at(0, wind), own);
  const Matrix mass = distribute(diagonal(Values(36, 1)), own);
  Solver solver(s.A, "-pc_type jacobi -ksp_initial_guess_nonzero -ksp_rtol 1e-10");
  const krait::detail::Device& device = krait::detail::device_of(own);
  for (int step = 0; step < 8; ++step) {
    const long before = device.allocations();
    s.set(grid_at(step, wind));
    s.A.axpy(2, mass);
    s.A.shift(-2);
    CHECK(solver.solve(s.b, s.x).converged());
    if (step > 0) CHECK(device.allocations() == before);
    CHECK(distance(times(grid_at(step, wind), gather(s.x)), s.rhs) < 1e-8);
  }
}

TEST_CASE("A Solver follows a matrix that loses its symmetry, regains it, and changes its pattern") {
  Stepper s(grid_at(0));
  Solver solver(s.A, "-ksp_rtol 1e-10");
  const auto check = [&](const Sparse& now, const std::string& method) {
    CHECK(solver.solve(s.b, s.x).converged());
    CHECK(distance(times(now, gather(s.x)), s.rhs) < 1e-8);
    CHECK(solver.ksp_type() == method);
  };
  check(grid_at(0), "cg");
  Sparse now = grid_at(0);
  now(35, 34) = -2;  // On one rank only.
  s.set(now);
  check(now, "gmres");
  s.set(now = grid_at(2));
  check(now, "cg");
  s.A.set(0, 35, now(0, 35) = 1);
  s.A.assemble();
  check(now, "gmres");
  const krait::HostRows<double> rows = own_rows(now = tridiagonal(36, -1, 3, -1), s.A.row_layout());
  s.A.set_csr({rows.offsets, rows.columns, rows.values});
  check(now, "cg");
}

TEST_CASE("The preconditioner can be kept, or built from another matrix") {
  const std::string options = "-ksp_type cg -pc_type jacobi";
  Stepper s(grid_at(0)), other(grid_at(0));
  Solver reusing(s.A, options + " -ksp_reuse_preconditioner"), separate(s.A, options), given(s.A, "-ksp_type cg");
  separate.set_preconditioner_matrix(other.A);
  given.set_preconditioner(krait::Preconditioner(other.A));
  reusing.set_up();

  s.set(grid_at(3));
  const Values fresh = solve(grid_at(3), s.rhs, options).result.residual_history(), lagging = s.history(reusing);
  CHECK(lagging != fresh);
  CHECK(s.history(separate) == lagging);
  CHECK(s.history(given) == lagging);

  other.set(grid_at(3));
  reusing.set_options("-ksp_reuse_preconditioner 0");
  for (Solver<double>* solver : {&reusing, &separate, &given}) CHECK(s.history(*solver) == fresh);

  other.A.clear();
  check_mentions(error_of([&] { s.history(separate); }), {"not assembled"});
  check_mentions(error_of([&] { separate.set_preconditioner_matrix(distribute(tridiagonal(3))); }), {"sizes disagree"});
}

TEST_CASE("A Preconditioner that is applied directly follows its matrix") {
  Matrix A = distribute(diagonal({2, 4}));
  const krait::Preconditioner M(A);
  Vector z = A.right_vector();
  A.scale(2);
  M.apply(distribute({8, 8}, A.row_layout()), z);
  CHECK(gather(z) == Values{2, 1});
}

TEST_CASE("With a preconditioner that it knows nothing of, Krait does not choose CG") {
  Stepper s(grid_at(0));
  Solver solver(s.A);
  solver.set_preconditioner(
      krait::Operator<double>(s.A.row_layout(), [](const Vector& r, Vector& z) { z.copy_from(r); }));
  CHECK(solver.ksp_type() == "gmres");
  solver.set_preconditioner(krait::Preconditioner(s.A));
  CHECK(solver.ksp_type() == "cg");
}

TEST_CASE("A callback can change neither its Solver nor the matrix, and x stays as it was") {
  Stepper s(grid_at(0));
  Solver solver(s.A, "-ksp_initial_guess_nonzero");
  Vector spare = s.x.clone();
  s.x.fill(3);
  for (const auto& [meddle, cause] : std::vector<std::pair<std::function<void()>, std::string>>{
           {[&] { solver.set_options("-ksp_type gmres"); }, "from a callback"},
           {[&] { solver.set_monitor({}); }, "from a callback"},
           {[&] { (void)solver.solve(s.b, spare); }, "from a callback"},
           {[&] { s.A.shift(1); }, "during a solve"},
           {[&] { s.A.clear(); }, "during a solve"},
           {[&] { s.A.drop_caches(); }, "during a solve"}}) {
    solver.set_monitor([&, work = meddle](int iteration, double /*norm*/) {
      CHECK(solver.ksp_type() == "cg");
      if (iteration == 2) work();
    });
    check_mentions(error_of([&] { s.history(solver); }), {cause});
  }
  CHECK(gather(s.x) == Values(36, 3));
  solver.set_monitor({});
  CHECK(solver.solve(s.b, s.x).converged());
}

TEST_CASE("A host view that is open on one rank only is an error on all") {
  Stepper s(grid_at(0));
  Vector& viewed = is_last_rank() ? s.x : s.b;
  Vector y = s.A.left_vector();
  const auto view = viewed.write_on_host();
  check_mentions(error_of([&] { s.A.apply(s.x, y); }), {"host view"});
  check_mentions(error_of([&] { (void)Solver(s.A).solve(y, s.x); }), {"host view"});
}

TEST_CASE("A preconditioner lags wherever reuse is asked for, and catches up afterwards") {
  static const bool is_registered = [] {
    krait::register_preconditioner<double>("held_lu", [](const Matrix& A, const std::string& /*prefix*/) {
      return krait::Operator<double>(krait::Preconditioner(A, "-pc_type lu"));
    });
    return true;
  }();
  REQUIRE(is_registered);
  const auto [options, reuse] = GENERATE(table<std::string, std::string>(
      {{"-ksp_type gmres -pc_type held_lu", "-ksp_reuse_preconditioner"},
       {"-ksp_type fgmres -pc_type ksp -ksp_ksp_type gmres -ksp_ksp_max_it 2 -ksp_pc_type lu",
        "-ksp_ksp_reuse_preconditioner"}}));
  CAPTURE(options);
  Matrix A = distribute(grid(12));
  const Vector b = distribute(random_values(144), A.row_layout());
  Vector x = A.right_vector();
  krait::Solver solver(A, options + " " + reuse);
  CHECK(solver.solve(b, x).iterations() == 1);
  A.shift(30);
  CHECK(solver.solve(b, x).iterations() > 1);
  solver.set_options(reuse + " false");
  CHECK(solver.solve(b, x).iterations() == 1);
}

TEST_CASE("Chebyshev estimates its interval anew when a lagging preconditioner catches up") {
  Matrix A = distribute(grid(12)), P = distribute(grid(12));
  const Vector b = distribute(random_values(144), A.row_layout());
  Vector x = A.right_vector();
  krait::Solver solver(A, "-ksp_type chebyshev -pc_type jacobi -ksp_reuse_preconditioner");
  const bool has_own_matrix = GENERATE(false, true);
  if (has_own_matrix) solver.set_preconditioner_matrix(P);
  const int iterations = solver.solve(b, x).iterations();
  (has_own_matrix ? P : A).scale(0.125);
  CHECK(solver.solve(b, x).iterations() == iterations);
  solver.set_options("-ksp_reuse_preconditioner false");
  const krait::Result result = solver.solve(b, x);
  CHECK(result.converged());
  CHECK(result.iterations() == iterations);
}

TEST_CASE("A registered method may keep the preconditioner that it was given") {
  static std::optional<krait::Operator<double>> kept;
  krait::register_krylov_method<double>("keeper", [](const krait::KrylovProblem<double>& problem) {
    const auto& [A, M, b, x, goes_on, prefix] = problem;
    kept = M;
    goes_on(0);
  });
  Matrix A = distribute(neumann(6));
  A.set_null_space(krait::NullSpace<double>::constant(A.row_layout()));
  const Vector b = distribute(times(neumann(6), random_values(36)), A.row_layout());
  Vector x = A.right_vector(), before = A.right_vector();
  krait::Solver solver(A, "-ksp_type keeper -pc_type sor -ksp_norm_type none");
  CHECK(solver.solve(b, x).iterations() == 0);
  kept.value().apply(b, before);
  solver.set_options("-pc_type jacobi");
  solver.set_up();
  std::exchange(kept, std::nullopt).value().apply(b, x);
  CHECK(x.norm() > 0);
  CHECK(gather(x) == gather(before));
}
