#include <algorithm>
#include <krait/solver.hpp>

#include "bindings/c/handles.hpp"
#include "solvers/interface/operators.hpp"

struct krait_solver {  // NOLINT(readability-identifier-naming)
  krait_type scalar;
  krait::Layout rows, columns;
  std::shared_ptr<void> solver;  // A Solver of that scalar.

  std::vector<krait::Result> results = {};
  std::vector<krait_result> records = {};  // They point into the results.
  std::string view = {};
};

using namespace krait;
using namespace krait::detail;

namespace {

// The status tells of a failure anyway, and a throw would lose the result.
constexpr const char* no_throwing = "-ksp_error_if_not_converged false";

// A C function's body: work(Solver<T>&).
template <class Work>
krait_status with_solver(const char* call, krait_solver* handle, const Work& work) {
  return guard(call, [&] {
    const Turn turn(not_null(handle, "the solver")->rows.context());
    with_scalar(handle->scalar, [&]<class T>(T) { work(*static_cast<Solver<T>*>(handle->solver.get())); });
  });
}

krait_result record_of(const Result& result) {
  return {result.converged(),
          result.true_residual_met(),
          static_cast<krait_reason>(result.reason()),
          result.iterations(),
          result.residual_norm(),
          result.relative_residual(),
          result.residual_history().data(),
          std::ssize(result.residual_history()),
          result.explanation().c_str(),
          result.options().c_str(),
          result.scaled_residual()};
}

krait_status solve(const char* call, krait_solver* handle, int count, const krait_array* b, const krait_array* x,
                   Orientation orientation = Orientation::plain) {
  return with_solver(call, handle, [&]<class T>(Solver<T>& solver) {
    std::vector<Result>& results = handle->results;
    handle->records.clear();
    const bool is_plain = orientation == Orientation::plain;
    const std::vector<Vector<T>> sides = vectors_on<T>(count, b, is_plain ? handle->rows : handle->columns, "b");
    std::vector<Vector<T>> solutions = vectors_on<T>(count, x, is_plain ? handle->columns : handle->rows, "x");
    const auto turned = orientation == Orientation::adjoint ? &Solver<T>::solve_adjoint : &Solver<T>::solve_transpose;
    results = is_plain ? solver.solve(sides, solutions) : std::vector{(solver.*turned)(sides[0], solutions[0])};
    std::ranges::transform(results, std::back_inserter(handle->records), record_of);

    const auto failed = std::ranges::find(results, false, &Result::converged);
    if (failed == results.end()) return;
    throw Error(fmt::format("{}. {}", name(failed->reason()), failed->explanation()), Error::Kind::not_converged);
  });
}

// Collective.
template <class T>
const Operator<T>& agreed_operator(const krait_solver* solver, const krait_matrix* matrix) {
  solver->rows.context().agree([&] { operator_of<T>(matrix); });
  return operator_of<T>(matrix);
}

}  // namespace

krait_status krait_solver_create(const krait_matrix* A, const char* defaults, const char* prefix,
                                 krait_solver** solver) {
  reset(solver);
  return with_operator(__func__, A, [&]<class T>(const Operator<T>& map) {
    Options options;
    map.context().agree([&] {
      not_null(solver, "the place for the solver");
      options = or_empty(defaults);
    });
    const auto made = std::make_shared<Solver<T>>(map, options, or_empty(prefix));
    made->set_options(no_throwing);
    *solver = new krait_solver{type_of<T>, map.row_layout(), map.column_layout(), made};
  });
}

void krait_solver_destroy(krait_solver* solver) { delete solver; }

krait_status krait_solver_set_options(krait_solver* solver, const char* options) {
  return with_solver(__func__, solver, [&](auto& typed) {
    Options parsed;
    solver->rows.context().agree([&] { parsed = not_null(options, "the text of the options"); });
    typed.set_options(parsed);
    typed.set_options(no_throwing);
  });
}

krait_status krait_solver_set_preconditioner(krait_solver* solver, const krait_matrix* M) {
  return with_solver(__func__, solver,
                     [&]<class T>(Solver<T>& typed) { typed.set_preconditioner(agreed_operator<T>(solver, M)); });
}

krait_status krait_solver_set_preconditioner_matrix(krait_solver* solver, const krait_matrix* P) {
  return with_solver(__func__, solver, [&]<class T>(Solver<T>& typed) {
    typed.set_preconditioner_matrix(agreed_operator<T>(solver, P));
  });
}

const char* krait_reason_name(krait_reason reason) { return name(static_cast<Reason>(reason)).data(); }

krait_status krait_solver_set_monitor(krait_solver* solver, krait_monitor monitor, void* data) {
  return with_solver(__func__, solver, [&](auto& typed) {
    if (!monitor) return typed.set_monitor({});
    typed.set_monitor(
        [=](int iteration, double norm) { require_success(monitor(iteration, norm, data), "the monitor"); });
  });
}

krait_status krait_solver_set_stopping_test(krait_solver* solver, krait_stopping_test test, void* data) {
  return with_solver(__func__, solver, [&](auto& typed) {
    if (!test) return typed.set_stopping_test({});
    typed.set_stopping_test([=](int iteration, double norm) {
      const krait_reason code = test(iteration, norm, data);
      if (name(static_cast<Reason>(code)) == "UNKNOWN") fail("the stopping test returned {}, which is no reason", code);
      return static_cast<Reason>(code);
    });
  });
}

krait_status krait_solver_set_up(krait_solver* solver) {
  return with_solver(__func__, solver, [](auto& typed) { typed.set_up(); });
}

krait_status krait_solver_solve(krait_solver* solver, krait_array b, krait_array x) {
  return solve(__func__, solver, 1, &b, &x);
}

krait_status krait_solver_solve_several(krait_solver* solver, int count, const krait_array* b, const krait_array* x) {
  return solve(__func__, solver, count, b, x);
}

krait_status krait_solver_solve_transpose(krait_solver* solver, krait_array b, krait_array x) {
  return solve(__func__, solver, 1, &b, &x, Orientation::transposed);
}

krait_status krait_solver_solve_adjoint(krait_solver* solver, krait_array b, krait_array x) {
  return solve(__func__, solver, 1, &b, &x, Orientation::adjoint);
}

const krait_result* krait_solver_result(const krait_solver* solver, int which) {
  return solver && which >= 0 && which < std::ssize(solver->records) ? &solver->records[which] : nullptr;
}

krait_status krait_solver_view(krait_solver* solver, const char** text) {
  return with_solver(__func__, solver, [&](auto& typed) {
    solver->view = typed.view();
    solver->rows.context().agree([&] { *not_null(text, "the place for the text") = solver->view.c_str(); });
  });
}
