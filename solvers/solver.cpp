#include <fmt/format.h>

#include <algorithm>
#include <krait/solver.hpp>

#include "core/text.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/vector/vector_data.hpp"
#include "solvers/driver/method_choice.hpp"
#include "solvers/option_list.hpp"
#include "solvers/report/view.hpp"
#include "solvers/solver_state.hpp"

namespace krait {
namespace detail {
namespace {

template <class T>
SolverState<T>& state_of(const std::unique_ptr<SolverState<T>>& impl) {
  if (!impl) fail("this Solver was moved from");
  return *impl;
}

template <class T>
SolverState<T>& idle_state_of(const std::unique_ptr<SolverState<T>>& impl, std::string_view call) {
  if (state_of(impl).is_solving) fail("{} cannot be called from a callback of the same Solver", call);
  return *impl;
}

template <class T>
void require_fit(std::string_view call, const LinearOperator<T>& given, const LinearOperator<T>& A) {
  require_same_layout(call, "the preconditioner's rows", given.rows(), "the matrix", A.columns());
  require_same_layout(call, "the preconditioner's columns", given.columns(), "the matrix", A.columns());
}

// Right-hand sides may share memory, and nothing else may. In the order of their addresses, neighbours tell.
template <class T>
void require_own_memory(std::string_view call, std::span<const Vector<T>> b, std::span<Vector<T>> x) {
  std::vector<std::pair<const Vector<T>*, bool>> all;  // With whether it is written.
  for (const Vector<T>& vector : b) all.emplace_back(&vector, false);
  for (const Vector<T>& vector : x) all.emplace_back(&vector, true);
  const auto home = [&](const auto& item) { return require_assembled(call, *item.first).home(); };
  std::ranges::sort(all, {}, [&](const auto& item) { return std::pair(home(item), item.first); });
  for (std::size_t k = 1; k < all.size(); ++k) {
    const int written = all[k - 1].second + all[k].second;
    if (written > 0) require_apart(call, written == 1 ? "b and x" : "two solutions", *all[k - 1].first, *all[k].first);
  }
}

// Collective.
template <class T>
void declare_constants_if_asked(const SolverState<Value<T>>& state) {
  auto A = Access::wrap<Operator<T>>(state.operators.A);
  if (!state.spec.options.get(spec_options(), "ksp_constant_null_space").flag() || A.null_space()) return;
  A.set_null_space(NullSpace<T>::constant(A.column_layout()));
}

}  // namespace
}  // namespace detail

using namespace detail;

template <class T>
Solver<T>::Solver(const Operator<T>& A, const Options& defaults, const std::string& prefix) {
  const Turn turn(A.context());
  A.context().agree([&] {
    const SolverSpec spec(solver_option_reader(A.context(), defaults, prefix));
    require_shape(spec, *operator_of(A));
    impl_.reset(new SolverState<Value<T>>{{operator_of(A), operator_of(A)}, spec, Settings(spec.options)});
  });
  require_same_solver_options(A.context(), defaults, prefix);
  declare_constants_if_asked<T>(*impl_);
}

template <class T>
Solver<T>::Solver(Solver&& other) noexcept = default;

template <class T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept = default;

template <class T>
Solver<T>::~Solver() = default;

template <class T>
void Solver<T>::set_options(const Options& options) {
  const Turn turn(state_of(impl_).context());
  SolverState<Value<T>>& state = idle_state_of(impl_, "Solver::set_options");
  OptionReader updated = state.spec.options;
  state.context().agree([&] {
    updated.override_with(checked_solver_options(options));
    require_shape(SolverSpec(updated), state.matrix());
  });
  require_same_solver_options(state.context(), options);
  state.settings = Settings(updated);
  state.spec = SolverSpec(updated);
  const auto is_setting = [](const auto& given) {
    return std::ranges::count(settings_options(), given.first, &OptionSpec::name) > 0;
  };
  if (!std::ranges::all_of(store(options).all(), is_setting)) state.fallback.reset();
  declare_constants_if_asked<T>(state);
}

template <class T>
void Solver<T>::set_preconditioner(const Operator<T>& M) {
  const Turn turn(state_of(impl_).context());
  constexpr const char* call = "Solver::set_preconditioner";
  require_fit(call, *operator_of(M), idle_state_of(impl_, call).matrix());
  impl_->tear_down();
  impl_->operators = {.A = impl_->operators.A, .source = nullptr, .given = operator_of(M)};
}

template <class T>
void Solver<T>::set_preconditioner_matrix(const Operator<T>& P) {
  const Turn turn(state_of(impl_).context());
  constexpr const char* call = "Solver::set_preconditioner_matrix";
  LinearOperator<Value<T>>& A = idle_state_of(impl_, call).matrix();
  if (operator_of(P).get() != &A) require_fit(call, *operator_of(P), A);
  impl_->tear_down();
  impl_->operators = {.A = impl_->operators.A, .source = operator_of(P)};
}

template <class T>
void Solver<T>::set_monitor(const std::function<void(int, double)>& monitor) {
  const Turn turn(state_of(impl_).context());
  SolverState<Value<T>>& state = idle_state_of(impl_, "Solver::set_monitor");
  // A monitor changes the messages of an iteration, so all ranks have one or none.
  const bool is_watched = state.device().comm().allreduce(monitor ? 1 : 0) > 0;
  state.callbacks.monitor = monitor;
  if (is_watched && !monitor) state.callbacks.monitor = [](int, double) {};
}

template <class T>
void Solver<T>::set_stopping_test(const std::function<Reason(int, double)>& test) {
  const Turn turn(state_of(impl_).context());
  constexpr const char* call = "Solver::set_stopping_test";
  SolverState<Value<T>>& state = idle_state_of(impl_, call);
  if (!state.device().comm().all_equal(test ? 1 : 0)) fail("{}: only some ranks have given a test", call);
  state.callbacks.stopping_test = test;
}

template <class T>
void Solver<T>::set_up() {
  const Turn turn(state_of(impl_).context());
  const WithinSolve within;
  if (impl_->is_solving) return;
  impl_->settings.deadline = Deadline(impl_->settings.max_seconds);
  impl_->device().comm().abort_on_lone_error([&] { impl_->set_up(); });
}

template <class T>
Result Solver<T>::solve(const Vector<T>& b, Vector<T>& x) {
  return std::move(solve({&b, 1}, {&x, 1}).front());
}

template <class T>
std::vector<Result> Solver<T>::solve(std::span<const Vector<T>> b, std::span<Vector<T>> x) {
  const Turn turn(state_of(impl_).context());
  constexpr const char* call = "Solver::solve";
  SolverState<Value<T>>& state = idle_state_of(impl_, call);
  for (const Vector<T>& one : b)
    require_same_layout(call, "the right-hand side", one.layout(), "the matrix", state.matrix().rows());
  for (const Vector<T>& one : x)
    require_same_layout(call, "the solution", one.layout(), "the matrix", state.matrix().columns());
  const Communicator& comm = state.device().comm();
  if (!comm.all_equal(b.size())) fail("{}: the ranks have different numbers of right-hand sides", call);
  comm.share_errors([&] {
    if (b.size() != x.size()) fail("{}: there are {} right-hand sides, but {} solutions", call, b.size(), x.size());
    require_own_memory(call, b, x);
  });
  std::vector<std::optional<Outcome>> outcomes = comm.abort_on_lone_error([&] {
    const WithinSolve within;
    std::vector<Task<Value<T>>> tasks;
    tasks.reserve(b.size());
    for (std::size_t k = 0; k < b.size(); ++k) tasks.push_back({array_of(b[k]), array_of(x[k])});
    return state.solve_all(tasks);
  });
  for (Vector<T>& one : x) changed(one);
  std::vector<Result> results;
  for (std::optional<Outcome>& outcome : outcomes) {
    if (comm.rank() == 0) print_now(closing_lines(outcome.value(), state.spec, state.settings));
    results.push_back(Access::wrap<Result>(std::make_shared<const Outcome>(std::move(outcome.value()))));
  }
  if (comm.rank() == 0 && state.settings.prints_view && !b.empty()) print_now(state.view());
  const auto failed = std::ranges::find(results, false, &Result::converged);
  if (state.settings.throws_on_failure && failed != results.end()) {
    const std::string which = b.size() > 1 ? fmt::format(" for right-hand side {}", failed - results.begin()) : "";
    throw Error(fmt::format("the solve{} did not converge ({}). {}", which, krait::name(failed->reason()),
                            failed->explanation()),
                Error::Kind::not_converged);
  }
  return results;
}

template <class T>
std::string Solver<T>::ksp_type() {
  const Turn turn(state_of(impl_).context());
  set_up();
  return std::string(name(impl_->fallback->solver().choice().method));
}

template <class T>
std::string Solver<T>::pc_type() {
  const Turn turn(state_of(impl_).context());
  set_up();
  return impl_->fallback->solver().slot().type();
}

template <class T>
std::string Solver<T>::view() {
  const Turn turn(state_of(impl_).context());
  set_up();
  return impl_->view();
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, Solver)

}  // namespace krait
