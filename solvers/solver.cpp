#include <fmt/format.h>

#include <algorithm>
#include <krait/solver.hpp>

#include "core/text.hpp"
#include "io/write.hpp"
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

template <class T>
std::string view_of(const SolverState<T>& state) {
  return state.solver->describe(state.settings).view + view_of_hardware(state.context());
}

template <class T>
void check_arguments(const char* call, const SolverState<Value<T>>& state, std::span<const Vector<T>> b,
                     std::span<Vector<T>> x, Orientation orientation) {
  const LinearOperator<Value<T>>& A = state.matrix();
  const bool is_plain = orientation == Orientation::plain;
  if (!is_plain && !as_matrix(A)) fail("{} needs a matrix to transpose, and this operator is {}", call, A.type());
  for (const Vector<T>& one : b)
    require_same_layout(call, "the right-hand side", one.layout(), "the matrix", is_plain ? A.rows() : A.columns());
  for (const Vector<T>& one : x)
    require_same_layout(call, "the solution", one.layout(), "the matrix", is_plain ? A.columns() : A.rows());
  const Communicator& comm = state.device().comm();
  if (!comm.all_equal(b.size())) fail("{}: the ranks have different numbers of right-hand sides", call);
  comm.share_errors([&] {
    if (b.size() != x.size()) fail("{}: there are {} right-hand sides, but {} solutions", call, b.size(), x.size());
    require_own_memory(call, b, x);
  });
}

// Collective. Writes the files of -ksp_view_mat and its kin.
template <class T>
void save_system(const SolverState<Value<T>>& state, const Vector<T>& b, const Vector<T>& x) {
  const SavedSystem& saved = state.settings.saved;
  if (!saved.matrix.empty() && !as_matrix(state.matrix())) fail("-ksp_view_mat needs the entries of a matrix");
  for (const std::string& path : std::set{saved.matrix, saved.rhs, saved.solution}) {
    std::optional<CsrMatrix<T>> A;
    typename Vector<T>::List vectors;
    if (path.empty()) continue;
    if (path == saved.matrix) A = Access::wrap<CsrMatrix<T>>(state.operators.A);
    if (path == saved.rhs) vectors.emplace_back(b);
    if (path == saved.solution) vectors.emplace_back(x);
    write_petsc_objects(A, vectors, path);
  }
}

// The methods take a raised flag for the time being up.
void note_interrupt(Outcome& outcome) {
  if (outcome.has_converged() || outcome.limit != Outcome::Limit::time) return;
  outcome.reason = Reason::diverged_user;
  outcome.explanation = "The solve was interrupted.";
}

template <class T>
std::vector<Result> solve_all(const char* call, const std::unique_ptr<SolverState<Value<T>>>& impl,
                              std::span<const Vector<T>> b, std::span<Vector<T>> x, Orientation orientation) {
  const Turn turn(state_of(impl).context());
  SolverState<Value<T>>& state = idle_state_of(impl, call);
  check_arguments(call, state, b, x, orientation);
  if (b.empty()) return {};
  const Communicator& comm = state.device().comm();
  std::vector<Outcome> outcomes = comm.abort_on_lone_error([&] {
    const WithinSolve within;
    std::vector<Task<Value<T>>> tasks;
    tasks.reserve(b.size());
    for (std::size_t k = 0; k < b.size(); ++k) tasks.push_back({array_of(b[k]), array_of(x[k])});
    const std::unique_ptr<bool, void (*)(bool*)> solving(&(state.is_solving = true), [](bool* flag) { *flag = false; });
    return state.begin().solve(state.spec, state.settings, tasks, orientation);
  });
  for (Vector<T>& one : x) changed(one);
  if (state.interrupt && comm.broadcast(state.interrupt->load(), 0)) std::ranges::for_each(outcomes, note_interrupt);

  std::vector<Result> results;
  for (Outcome& outcome : outcomes) {
    if (comm.rank() == 0) print_now(closing_lines(outcome, state.spec, state.settings));
    results.push_back(Access::wrap<Result>(std::make_shared<const Outcome>(std::move(outcome))));
  }
  if (const std::string view = state.settings.prints_view ? view_of(state) : ""; comm.rank() == 0) print_now(view);
  save_system(state, b.back(), x.back());
  const auto failed = std::ranges::find(results, false, &Result::converged);
  if (state.settings.throws_on_failure && failed != results.end()) {
    const std::string which = b.size() > 1 ? fmt::format(" for right-hand side {}", failed - results.begin()) : "";
    throw Error(fmt::format("the solve{} did not converge ({}). {}", which, krait::name(failed->reason()),
                            failed->explanation()),
                Error::Kind::not_converged);
  }
  return results;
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
  if (state.solver && !std::ranges::all_of(store(options).all(), is_setting)) state.solver->forget_methods();
  declare_constants_if_asked<T>(state);
}

template <class T>
void Solver<T>::set_preconditioner(const Operator<T>& M) {
  const Turn turn(state_of(impl_).context());
  constexpr const char* call = "Solver::set_preconditioner";
  require_fit(call, *operator_of(M), idle_state_of(impl_, call).matrix());
  impl_->solver.reset();
  impl_->operators = {.A = impl_->operators.A, .source = nullptr, .given = operator_of(M)};
}

template <class T>
void Solver<T>::set_preconditioner_matrix(const Operator<T>& P) {
  const Turn turn(state_of(impl_).context());
  constexpr const char* call = "Solver::set_preconditioner_matrix";
  LinearOperator<Value<T>>& A = idle_state_of(impl_, call).matrix();
  if (operator_of(P).get() != &A) require_fit(call, *operator_of(P), A);
  impl_->solver.reset();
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
void Solver<T>::set_interrupt(const std::atomic<bool>* flag) {
  const Turn turn(state_of(impl_).context());
  constexpr const char* call = "Solver::set_interrupt";
  SolverState<Value<T>>& state = idle_state_of(impl_, call);
  if (!state.device().comm().all_equal(flag ? 1 : 0)) fail("{}: only some ranks have given a flag", call);
  state.interrupt = flag;
}

template <class T>
void Solver<T>::set_up() {
  const Turn turn(state_of(impl_).context());
  const WithinSolve within;
  if (impl_->is_solving) return;
  impl_->device().comm().abort_on_lone_error([&] { impl_->begin().set_up(impl_->spec, impl_->settings); });
}

template <class T>
Result Solver<T>::solve(const Vector<T>& b, Vector<T>& x) {
  return std::move(solve({&b, 1}, {&x, 1}).front());
}

template <class T>
std::vector<Result> Solver<T>::solve(std::span<const Vector<T>> b, std::span<Vector<T>> x) {
  return solve_all<T>("Solver::solve", impl_, b, x, Orientation::plain);
}

template <class T>
Result Solver<T>::solve_transpose(const Vector<T>& b, Vector<T>& x) {
  return solve_all<T>("Solver::solve_transpose", impl_, {&b, 1}, {&x, 1}, Orientation::transposed).front();
}

template <class T>
Result Solver<T>::solve_adjoint(const Vector<T>& b, Vector<T>& x) {
  return solve_all<T>("Solver::solve_adjoint", impl_, {&b, 1}, {&x, 1}, Orientation::adjoint).front();
}

template <class T>
std::string Solver<T>::ksp_type() {
  const Turn turn(state_of(impl_).context());
  set_up();
  return impl_->solver->describe(impl_->settings).ksp_type;
}

template <class T>
std::string Solver<T>::pc_type() {
  const Turn turn(state_of(impl_).context());
  set_up();
  return impl_->solver->describe(impl_->settings).pc_type;
}

template <class T>
std::string Solver<T>::view() {
  const Turn turn(state_of(impl_).context());
  set_up();
  return view_of(*impl_);
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, Solver)

}  // namespace krait
