// Solvers, results, preconditioners, registered methods and the gallery.
#include "surface.hpp"

namespace surface {
namespace {

using krait::Operator;
using krait::Reason;
using krait::Result;
using krait::Solver;

// Hermitian and positive definite, with the solution 1, 2, 3, ...
template <class T>
struct Problem {
  explicit Problem(const Layout& layout)
      : A(make_matrix<T>(layout, tridiagonal(-phase<T>, 4, -std::conj(phase<T>)))),
        b(times(A, make_vector<T>(layout, counting))),
        x(layout) {}

  bool is_solved_by(Solver<T>& solver) { return solver.solve(b, x).converged() && holds(x, counting); }

  CsrMatrix<T> A;
  Vector<T> b, x;
};

void use_reasons() {
  const auto is = [](Reason reason, int value, std::string_view text) {
    return static_cast<int>(reason) == value && krait::name(reason) == text;
  };
  CHECK(is(Reason::iterating, 0, "CONVERGED_ITERATING"));
  CHECK(is(Reason::converged_rtol_normal_equations, 1, "CONVERGED_RTOL_NORMAL_EQUATIONS"));
  CHECK(is(Reason::converged_rtol, 2, "CONVERGED_RTOL"));
  CHECK(is(Reason::converged_atol, 3, "CONVERGED_ATOL"));
  CHECK(is(Reason::converged_its, 4, "CONVERGED_ITS"));
  CHECK(is(Reason::converged_happy_breakdown, 7, "CONVERGED_HAPPY_BREAKDOWN"));
  CHECK(is(Reason::converged_user, 8, "CONVERGED_USER"));
  CHECK(is(Reason::converged_atol_normal_equations, 9, "CONVERGED_ATOL_NORMAL_EQUATIONS"));
  CHECK(is(Reason::diverged_null, -2, "DIVERGED_NULL"));
  CHECK(is(Reason::diverged_its, -3, "DIVERGED_ITS"));
  CHECK(is(Reason::diverged_dtol, -4, "DIVERGED_DTOL"));
  CHECK(is(Reason::diverged_breakdown, -5, "DIVERGED_BREAKDOWN"));
  CHECK(is(Reason::diverged_breakdown_bicg, -6, "DIVERGED_BREAKDOWN_BICG"));
  CHECK(is(Reason::diverged_nonsymmetric, -7, "DIVERGED_NONSYMMETRIC"));
  CHECK(is(Reason::diverged_indefinite_pc, -8, "DIVERGED_INDEFINITE_PC"));
  CHECK(is(Reason::diverged_nanorinf, -9, "DIVERGED_NANORINF"));
  CHECK(is(Reason::diverged_indefinite_mat, -10, "DIVERGED_INDEFINITE_MAT"));
  CHECK(is(Reason::diverged_pc_failed, -11, "DIVERGED_PC_FAILED"));
  CHECK(is(Reason::diverged_user, -12, "DIVERGED_USER"));
}

template <class T>
void use_results(const Layout& layout) {
  Problem<T> problem(layout);
  auto& [A, b, x] = problem;
  Result result = Solver(A).solve(b, x);
  CHECK(result.converged() && result.true_residual_met() && holds(x, counting));
  CHECK(result.explanation().empty() && result.eigenvalues().empty() && result.condition_estimate() == 0);
  Solver pasted(A, result.options());
  CHECK(problem.is_solved_by(pasted));

  const Result copy = result;
  result = Solver(A, "-ksp_type cg -pc_type none -ksp_max_it 1").solve(b, x);
  CHECK(copy.converged() && !result.converged() && !result.true_residual_met() && !result.explanation().empty());
  CHECK(result.reason() == Reason::diverged_its && result.iterations() == 1 && result.attempts().empty());
  Vector<T> residual = times(A, x);
  residual.aypx(-1, b);
  const double b_norm = b.norm(), residual_norm = residual.norm();
  CHECK(is_near(result.residual_norm(), residual_norm) && is_near(result.relative_residual(), residual_norm / b_norm));
  const std::vector<double>& history = result.residual_history();
  CHECK(history.size() == 2 && is_near(history[0], b_norm) && is_near(history[1], residual_norm));

  result = Solver(A, "-ksp_type cg -pc_type none -ksp_compute_eigenvalues").solve(b, x);
  const std::vector<std::complex<double>>& eigenvalues = result.eigenvalues();
  CHECK(!eigenvalues.empty() && eigenvalues.front().real() > 2 && eigenvalues.back().real() < 6);
  CHECK(result.condition_estimate() > 1 && result.condition_estimate() < 3);
}

// Krait is free in what it tries on a system that has no solution.
template <class T>
void use_attempts(const Layout& layout) {
  Vector<T> x(layout);
  const Result result = Solver(make_matrix<T>(layout, free_chain), "-ksp_max_it 3 -ksp_auto_direct false")
                            .solve(make_vector<T>(layout, counting), x);
  CHECK(!result.converged());
  for (const krait::Attempt& attempt : result.attempts()) {
    const std::vector<double>& history = attempt.residual_history;
    CHECK(krait::Options(attempt.options).has("pc_type") && !attempt.remark.empty());
    CHECK(attempt.reason != Reason::iterating && attempt.iterations >= 0 && !(attempt.relative_residual < 0));
    CHECK(std::ssize(history) <= attempt.iterations + 1);
  }
}

template <class T>
void use_solver_options(const Layout& layout) {
  static_assert(std::is_nothrow_move_constructible_v<Solver<T>> && std::is_nothrow_move_assignable_v<Solver<T>>);
  Problem<T> problem(layout);
  Solver first(problem.A, "-ksp_type cg -pc_type jacobi", "inner_");
  Solver<T> solver = std::move(first);
  solver.set_up();
  CHECK(solver.ksp_type() == "bcgs");
  CHECK(solver.pc_type() == "jacobi");
  const std::string view = solver.view();
  CHECK(layout.context().rank() != 0 || mentions(view, "bcgs"));
  CHECK(problem.is_solved_by(solver));
  solver.set_options("-ksp_type gmres -ksp_max_it 1");
  CHECK(solver.ksp_type() == "gmres");
  CHECK(!solver.solve(problem.b, problem.x).converged());
  solver.set_options("-ksp_error_if_not_converged");
  CHECK_THROWS(not_converged, problem.is_solved_by(solver));

  solver = Solver(problem.A, "-ksp_initial_guess_nonzero -ksp_type cg -pc_type none");
  problem.x = make_vector<T>(layout, counting);
  CHECK(solver.solve(problem.b, problem.x).iterations() == 0);
  problem.A.scale(2);
  CHECK(solver.solve(problem.b, problem.x).converged() && holds(problem.x, counting_times(0.5)));
  CHECK_REFUSED(solver.solve(problem.x, problem.x).converged());
  CHECK_REFUSED(Solver(problem.A, "-no_such_option 1").set_up());
}

template <class T>
void use_callbacks(const Layout& layout) {
  Problem<T> problem(layout);
  Solver solver(problem.A, "-ksp_type cg -pc_type none");
  std::vector<double> norms;
  solver.set_monitor([&](int iteration, double norm) {
    CHECK(iteration == std::ssize(norms));
    norms.push_back(norm);
  });
  solver.set_stopping_test(
      [](int iteration, double) { return iteration < 2 ? Reason::iterating : Reason::converged_user; });
  const Result result = solver.solve(problem.b, problem.x);
  CHECK(result.reason() == Reason::converged_user && result.iterations() == 2 && result.residual_history() == norms);

  solver.set_monitor([](int, double) { throw krait::Error("from a callback", krait::Error::Kind::out_of_memory); });
  CHECK_THROWS(out_of_memory, problem.is_solved_by(solver));
  solver.set_monitor({});
  solver.set_stopping_test([](int, double) { return Reason::diverged_user; });
  CHECK(solver.solve(problem.b, problem.x).reason() == Reason::diverged_user);
}

template <class T>
void use_several_right_hand_sides(const Layout& layout) {
  const Problem<T> problem(layout);
  std::vector<Vector<T>> b, x;
  for (int k = 0; k < 5; ++k) {
    b.push_back(times(problem.A, make_vector<T>(layout, counting_times(k))));
    x.emplace_back(layout);
  }
  const std::vector<Result> results = Solver(problem.A, "-ksp_type cg -pc_type jacobi").solve(b, x);
  for (int k = 0; k < 5; ++k) CHECK(results.at(k).converged() && holds(x[k], counting_times(k)));
}

template <class T>
void use_preconditioners(const Layout& layout) {
  Problem<T> problem(layout);
  CHECK(!krait::Preconditioner(problem.A).type().empty());
  CHECK(krait::Preconditioner(problem.A, "-pc_type jacobi", "inner_").type() == "jacobi");
  CHECK(krait::Preconditioner(problem.A, "-pc_type jacobi", "direct_").type() == "lu");

  CsrMatrix<T> P = make_matrix<T>(layout, diagonal(2));
  const krait::Preconditioner jacobi(P, "-pc_type jacobi");
  CHECK(holds(times(jacobi, make_vector<T>(layout, all(8))), all(4)));
  P.scale(2);
  CHECK(holds(times(jacobi, make_vector<T>(layout, all(8))), all(2)));

  const Vector<T> b = make_vector<T>(layout, counting_times(4));
  const auto gives = [&](Solver<T>& solver, double factor) {
    return solver.solve(b, problem.x).converged() && holds(problem.x, counting_times(factor));
  };
  Solver once(problem.A, "-ksp_type preonly");
  once.set_preconditioner(jacobi);
  CHECK(gives(once, 1));
  once.set_preconditioner(P);
  CHECK(gives(once, 16));
  once.set_preconditioner(Operator<T>(layout, [](const Vector<T>& r, Vector<T>& z) { z.copy_from(r); }));
  CHECK(gives(once, 4));

  Solver from_other(problem.A, "-ksp_type preonly -pc_type jacobi");
  from_other.set_preconditioner_matrix(P);
  P.scale(2);
  CHECK(gives(from_other, 0.5));
  from_other.set_options("-ksp_reuse_preconditioner");
  P.scale(2);
  CHECK(gives(from_other, 0.5));

  P.zero();
  CHECK_THROWS(preconditioner_failed, krait::Preconditioner(P, "-pc_type ilu").type());
  CHECK(Solver(P, "-ksp_type gmres -pc_type ilu").solve(b, problem.x).reason() == Reason::diverged_pc_failed);
}

template <class T>
void use_special_systems(const Layout& layout) {
  Problem<T> problem(layout);
  const Operator<T> matrix_free(layout, [&](const Vector<T>& x, Vector<T>& y) { problem.A.apply(x, y); });
  Solver on_function(matrix_free);
  CHECK(problem.is_solved_by(on_function));

  CsrMatrix<T> singular = make_matrix<T>(layout, free_chain);
  singular.set_null_space(krait::NullSpace<T>::constant(layout));
  const VectorEntries without_mean = [](Index row) { return counting(row) - 5.5; };
  const Vector<T> b = times(singular, make_vector<T>(layout, without_mean));
  CHECK(Solver(singular, "-ksp_type cg -pc_type none").solve(b, problem.x).converged() &&
        holds(problem.x, without_mean));

  const Layout narrow(layout.context(), order / 2);
  const CsrMatrix<T> tall =
      make_matrix<T>(layout, narrow, [](Index row, Index column) { return row / 2 == column ? 1 : 0; });
  Vector<T> means = tall.right_vector();
  CHECK(Solver(tall, "-ksp_type lsqr").solve(make_vector<T>(layout, counting), means).converged());
  CHECK(holds(means, [](Index row) { return 2.0 * counting(row) - 0.5; }));
}

template <class T>
void use_fields(const Layout& layout) {
  std::vector<Index> even, odd;
  for (const Index row : own_rows(layout)) (row % 2 == 0 ? even : odd).push_back(row);
  CsrMatrix<T> A = make_matrix<T>(layout, diagonal(2));
  const krait::Field second{.name = "odd", .rows = odd, .block_size = 1};
  A.set_fields({{"even", even}, second});
  const krait::Preconditioner split(A,
                                    "-pc_type fieldsplit -fieldsplit_even_pc_type jacobi -fieldsplit_odd_pc_type none");
  CHECK(holds(times(split, make_vector<T>(layout, all(2))), [](Index row) { return row % 2 == 0 ? 1 : 2; }));
}

template <class T>
void iterate_on_residual(const krait::KrylovProblem<T>& problem) {
  CHECK(problem.prefix == "own_");
  Vector<T> residual = problem.b.clone();
  while (problem.goes_on(residual.norm())) {
    problem.x.axpy(1, times(problem.M, residual));
    problem.A.apply(problem.x, residual);
    residual.aypx(-1, problem.b);
  }
}

template <class T>
Operator<T> divide_by_diagonal(const CsrMatrix<T>& A, const std::string& prefix) {
  CHECK(prefix == "own_");
  return {A.row_layout(), [A](const Vector<T>& r, Vector<T>& z) { z.pointwise_divide(r, A.diagonal()); }};
}

template <class T>
void use_registry(const Layout& layout) {
  krait::register_krylov_method<T>("surface_method", iterate_on_residual<T>);
  krait::register_preconditioner<T>("surface_inverse", divide_by_diagonal<T>);
  CHECK_REFUSED(krait::register_krylov_method("cg", std::function(iterate_on_residual<T>)));
  CHECK_REFUSED(krait::register_preconditioner("two words", std::function(divide_by_diagonal<T>)));
  Problem<T> problem(layout);
  Solver solver(problem.A, "-ksp_type surface_method -pc_type surface_inverse", "own_");
  CHECK(problem.is_solved_by(solver));
  CHECK(solver.ksp_type() == "surface_method");
  CHECK(solver.pc_type() == "surface_inverse");
}

template <class T>
void use_gallery(const Context& context) {
  for (const std::string name : {"poisson", "jumps", "anisotropic", "convection"}) {
    const auto [A, b] = krait::gallery<T>(context, name + ":3");
    CHECK(A.rows() == 27 && A.nonzeros() == 135 && b.layout() == A.row_layout());
    CHECK(A.properties().symmetric == (name != "convection"));
  }
  CHECK(krait::gallery<T>(context, "irregular:16").matrix.rows() == 4096);
  const krait::LinearSystem<T> body = krait::gallery<T>(context, "elasticity:3");
  CHECK(body.matrix.block_size() == 3 && body.matrix.near_null_space().value().basis().size() == 6);
  CHECK(body.rhs.norm() > 0);
  CHECK_REFUSED(krait::gallery<T>(context, "no_such_problem:3"));
}

}  // namespace

void use_solvers(const Context& context) {
  use_reasons();
  const Layout layout(context, order), with_prefixes(Context("-inner_ksp_type bcgs -direct_pc_type lu"), order);
  for_each_scalar([&]<class T>(T) {
    use_results<T>(layout);
    use_attempts<T>(layout);
    use_solver_options<T>(with_prefixes);
    use_callbacks<T>(layout);
    use_several_right_hand_sides<T>(layout);
    use_preconditioners<T>(with_prefixes);
    use_special_systems<T>(layout);
    use_fields<T>(layout);
    use_registry<T>(layout);
    use_gallery<T>(context);
  });
}

}  // namespace surface
