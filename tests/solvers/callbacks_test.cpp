// The user's own pieces: operators, preconditioners, monitors, stopping tests and registered methods.
#include <stdexcept>

#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;
using krait::Solver;
using Operator = krait::Operator<double>;

namespace {

struct Fixture {
  Sparse sparse = grid(5);
  Values rhs = random_values(25);
  Matrix A = distribute(sparse);
  Vector b = distribute(rhs, A.row_layout());
  Vector x = A.right_vector();

  double residual() const { return distance(times(sparse, gather(x)), rhs) / norm(rhs); }
};

void richardson(const krait::KrylovProblem<double>& problem) {
  const Index steps = problem.A.context().options().integer(problem.prefix + "steps", 1000);
  Vector r = problem.b.clone(), z = problem.x.clone();
  for (Index step = 0; problem.goes_on(r.norm()) && step < steps; ++step) {
    problem.M.apply(r, z);
    problem.x.axpy(1, z);
    problem.A.apply(problem.x, r);
    r.aypx(-1, problem.b);
  }
}

void register_once() {
  static const bool done = [] {
    krait::register_krylov_method<double>("My_Richardson", richardson);
    krait::register_preconditioner<double>("my_diagonal", [](const Matrix& A, const std::string& /*prefix*/) {
      return Operator(A.row_layout(), [d = std::make_shared<Vector>(A.diagonal())](const Vector& r, Vector& z) {
        z.pointwise_divide(r, *d);
      });
    });
    return true;
  }();
  CHECK(done);
}

}  // namespace

TEST_CASE("Functions serve as the operator and as the preconditioner of every method") {
  const std::string options = GENERATE(from_range(plain_solvers()));
  if (options.ends_with("none")) return;
  CAPTURE(options);
  Fixture f;
  const Vector d = f.A.diagonal();
  Solver solver(Operator(f.A.row_layout(), [&](const Vector& x, Vector& y) { f.A.apply(x, y); }), options);
  solver.set_preconditioner(Operator(f.A.row_layout(), [&](const Vector& r, Vector& z) {
    z = r.clone();  // Assigning to the output works too.
    z.pointwise_divide(z, d);
  }));
  const krait::Result result = solver.solve(f.b, f.x);
  CHECK(distance(result.residual_history(), solve(f.sparse, f.rhs, options).result.residual_history()) < 1e-13);
  CHECK(near(result.relative_residual(), f.residual(), 1e-8));
}

TEST_CASE("A preconditioner may be an inner solve") {
  Fixture f;
  Solver inner(f.A, "-ksp_rtol 1e-13"), outer(f.A, "-ksp_type gmres -ksp_rtol 1e-10");
  outer.set_preconditioner(
      Operator(f.A.row_layout(), [&](const Vector& r, Vector& z) { CHECK(inner.solve(r, z).converged()); }));
  CHECK(outer.solve(f.b, f.x).iterations() == 1);
  CHECK(f.residual() < 1e-10);
}

TEST_CASE("A monitor sees every norm, and a stopping test replaces the tolerances") {
  const std::string options =
      std::string("-pc_type jacobi ") + GENERATE("-ksp_type cg", "-ksp_type gmres -ksp_gmres_restart 2", "");
  CAPTURE(options);
  Fixture f;
  Solver solver(f.A, options + " -ksp_rtol 0.5 -ksp_max_it 6");
  Values seen;
  solver.set_monitor([&](int iteration, double norm) {
    if (iteration == 0) seen.clear();
    CHECK(iteration == std::ssize(seen));
    seen.push_back(norm);
  });
  for (const int last : {0, 3, 4, 6, 7}) {
    CAPTURE(last);
    solver.set_stopping_test(
        [&](int iteration, double) { return iteration == last ? Reason::converged_user : Reason::iterating; });
    const krait::Result result = solver.solve(f.b, f.x);
    CHECK(result.reason() == (last <= 6 ? Reason::converged_user : Reason::diverged_its));
    CHECK(result.iterations() == std::min(last, 6));
    CHECK(result.residual_history() == seen);
    CHECK(gather(f.x) ==
          solve(f.sparse, f.rhs, options + " -ksp_rtol 0 -ksp_max_it " + std::to_string(result.iterations())).x);
  }
  solver.set_stopping_test(
      [](int, double) { return context().rank() == 0 ? Reason::diverged_user : Reason::iterating; });
  check_mentions(solver.solve(f.b, f.x).explanation(), {"stopping test"});
  solver.set_stopping_test(nullptr);
  CHECK(solver.solve(f.b, f.x).reason() == Reason::converged_rtol);
}

TEST_CASE("An exception from a callback reaches every rank, and leaves x and the solver whole") {
  const std::string culprit = GENERATE("operator", "monitor", "test");
  const std::string method = GENERATE("-ksp_type cg", "-ksp_type gmres -ksp_gmres_modifiedgramschmidt");
  Fixture f;
  int calls = 0;
  const auto fail_once = [&](const std::string& who) {
    if (who == culprit && ++calls == 3 && context().rank() == context().ranks() - 1)
      throw std::runtime_error("bad " + who);
  };
  const auto product = [&](const Vector& x, Vector& y) {
    f.A.apply(x, y);
    fail_once("operator");
  };
  Solver solver(Operator(f.A.row_layout(), product), method);
  solver.set_monitor([&](int, double) { fail_once("monitor"); });
  solver.set_stopping_test([&](int, double norm) {
    fail_once("test");
    return norm < 1e-6 ? Reason::converged_user : Reason::iterating;
  });
  f.x.fill(7);
  check_mentions(error_of([&] { (void)solver.solve(f.b, f.x); }), {"bad " + culprit});
  CHECK(gather(f.x) == Values(25, 7));
  CHECK(solver.solve(f.b, f.x).converged());
  CHECK(f.residual() < 1e-6);
}

TEST_CASE("Registered methods are chosen by name, and get guesses, limits and monitors for nothing") {
  register_once();
  Fixture f;
  const std::string options = "-ksp_type my_richardson -pc_type MY_DIAGONAL";
  check_mentions(Solver(f.A, options).view(), {"type: my_richardson", "type: my_diagonal"});
  check_mentions(krait::options_help(), {"|my_richardson", "|my_diagonal"});
  const Solved solved = solve(f.sparse, f.rhs, options, random_values(25, 2));
  CHECK(solved.result.reason() == Reason::converged_rtol);
  CHECK(solved.relative_residual <= 1e-5);
  CHECK(near(solved.result.residual_history().back(), solved.result.residual_norm(), 1e-8));
  CHECK(std::ssize(solved.result.residual_history()) == solved.result.iterations() + 1);
  CHECK(solve(f.sparse, f.rhs, options + " -ksp_max_it 3").result.reason() == Reason::diverged_its);
  CHECK(distance(solve(f.sparse, f.rhs, "-ksp_type cg -pc_type my_diagonal").x,
                 solve(f.sparse, f.rhs, "-ksp_type cg").x) < 1e-14);

  const Matrix A = distribute(f.sparse, new_context("-short_steps 2"));
  Vector x = A.right_vector();
  const krait::Result cut_short = Solver(A, options, "short_").solve(distribute(f.rhs, x.layout()), x);
  CHECK(cut_short.reason() == Reason::diverged_breakdown);
  CHECK(cut_short.iterations() == 2);
}

TEST_CASE("A registered method's x gains no part in the null space") {
  register_once();
  Sparse free_ends = tridiagonal(8);
  free_ends(0, 0) = free_ends(7, 7) = 1;
  Matrix A = distribute(free_ends);
  const auto constants = krait::NullSpace<double>::constant(A.row_layout());
  A.set_null_space(constants);
  Vector b = distribute(random_values(8), A.row_layout()), x = A.right_vector();
  constants.remove_from(b);
  Solver solver(A, "-ksp_type my_richardson");
  const Vector damping = distribute(Values{0.3, 0.4, 0.3, 0.4, 0.2, 0.4, 0.4, 0.3}, A.row_layout());
  solver.set_preconditioner(
      Operator(A.row_layout(), [&](const Vector& r, Vector& z) { z.pointwise_multiply(r, damping); }));
  CHECK(solver.solve(b, x).converged());
  CHECK(std::abs(x.sum()) < 1e-12 * x.norm());
}

TEST_CASE("A stopping test that the monitored norm misleads draws an explanation") {
  Sparse lopsided_rows = tridiagonal(30);
  for (Index column = 14; column <= 16; ++column) lopsided_rows(15, column) *= 1e9;
  const Matrix A = distribute(lopsided_rows);
  Vector x = A.right_vector();
  Solver solver(A, "-ksp_type gmres -pc_type jacobi");
  solver.set_stopping_test(
      [](int step, double /*norm*/) { return step < 5 ? Reason::iterating : Reason::converged_user; });
  const krait::Result result = solver.solve(distribute(random_values(30), A.row_layout()), x);
  CHECK(result.relative_residual() > 100);
  check_mentions(result.explanation(), {"The program's stopping test saw", "recomputed"});
}

TEST_CASE("Bad registrations and operators are refused") {
  register_once();
  check_mentions(error_of([] { krait::register_krylov_method<double>("cg", richardson); }), {"taken"});
  check_mentions(error_of([] { krait::register_krylov_method<double>("my_richardson", richardson); }), {"taken"});
  check_mentions(error_of([] { krait::register_krylov_method<double>("a|b", richardson); }), {"letters"});
  check_mentions(error_of([] { Operator({context(), 3}, nullptr).rows(); }), {"needs a function"});
  check_mentions(error_of([] { krait::check_options("-ksp_type my_richardsen"); }), {"nearest is 'my_richardson'"});
}

TEST_CASE("One rank alone may have a monitor, but not a stopping test") {
  auto [A, b] = krait::gallery<double>(context(), "poisson:4");
  krait::Solver solver(A, "-pc_type jacobi");
  const bool watches = context().rank() == 0;
  std::size_t calls = 0;
  using Monitor = std::function<void(int, double)>;
  solver.set_monitor(watches ? Monitor([&](int, double) { ++calls; }) : Monitor());
  if (context().ranks() > 1) {
    using Test = std::function<krait::Reason(int, double)>;
    const Test test = watches ? Test([](int, double) { return krait::Reason::iterating; }) : Test();
    check_mentions(error_of([&] { solver.set_stopping_test(test); }), {"only some ranks"});
  }
  auto x = A.right_vector();
  const krait::Result result = solver.solve(b, x);
  CHECK(result.converged());
  CHECK(calls == (watches ? result.residual_history().size() : 0));
}

TEST_CASE("A solve notices new values in a borrowed matrix that only its callbacks use") {
  Fixture f;
  krait::HostRows<double> rows = own_rows(f.sparse, f.A.row_layout());
  const Matrix borrowed = Matrix::borrow(f.A.row_layout(), {rows.offsets, rows.columns, rows.values});
  const auto triple = [&] {
    for (double& value : rows.values) value *= 3;
    f.sparse = scaled(f.sparse, 3);
  };
  const auto solve_thrice = [&](Solver<double>& solver) {
    for (int step = 0; step < 3; ++step, triple()) {
      CHECK(solver.solve(f.b, f.x).converged());
      CHECK(f.residual() < 1e-9);
    }
  };
  SECTION("in an operator") {
    const bool transposes = GENERATE(false, true);
    Solver solver(Operator(f.A.row_layout(),
                           [&](const Vector& x, Vector& y) {
                             transposes ? borrowed.apply_transpose(x, y) : borrowed.apply(x, y);
                           }),
                  "-ksp_rtol 1e-10");
    solve_thrice(solver);
  }
  SECTION("behind a preconditioner") {
    const krait::Preconditioner inverse(borrowed, "-pc_type lu");
    Solver solver(f.A, "-ksp_type preonly -ksp_norm_type none");
    solver.set_preconditioner({f.A.row_layout(), [&](const Vector& r, Vector& z) { inverse.apply(r, z); }});
    solve_thrice(solver);
  }
}

TEST_CASE("A borrowed matrix in a callback costs one checksum a solve, and none outside") {
  const std::string view = printed_by([] {
    const krait::Context logged = new_context("-log_view");
    const krait::Layout layout(logged, 25);
    const krait::HostRows<double> rows = own_rows(grid(5), layout);
    const Matrix borrowed = Matrix::borrow(layout, {rows.offsets, rows.columns, rows.values});
    Solver solver(Operator(layout, [&](const Vector& x, Vector& y) { borrowed.apply(x, y); }));
    Vector b = distribute(random_values(25), layout), x(layout);
    for (int step = 0; step < 2; ++step) CHECK(solver.solve(b, x).iterations() > 5);
    borrowed.apply(x, b);
  });
  if (context().rank() == 0) CHECK(std::stoi(view.substr(view.find(' ', view.find("MatChecksum")))) == 2);
}
