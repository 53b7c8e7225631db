#include <fmt/core.h>

#include <algorithm>
#include <krait/solver.hpp>

#include "core/text.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/layout_checks.hpp"
#include "linalg/public_values.hpp"
#include "linalg/vector_data.hpp"
#include "solvers/engine.hpp"
#include "solvers/explanation.hpp"
#include "solvers/option_list.hpp"
#include "solvers/projected.hpp"

namespace krait {
namespace detail {

// What a Solver holds. The engine is null until it is set up.
template <class T>
struct SolverState {
  std::shared_ptr<LinearMap<T>> A;
  OptionReader options;
  Settings settings;
  Callbacks callbacks = {};
  std::shared_ptr<LinearMap<T>> given_preconditioner = nullptr;
  std::shared_ptr<LinearMap<T>> M = nullptr;
  std::unique_ptr<Engine<T>> engine = nullptr;
};

namespace {

template <class T>
SolverState<T>& state_of(const std::unique_ptr<SolverState<T>>& impl) {
  if (!impl) fail("this Solver was moved from");
  return *impl;
}

std::string reason_line(const Outcome& outcome, const std::string& prefix) {
  return fmt::format("  Linear {}{}solve {} due to {} iterations {}\n", prefix, prefix.empty() ? "" : " ",
                     static_cast<int>(outcome.reason) > 0 ? "converged" : "did not converge", name(outcome.reason),
                     outcome.iterations);
}

std::string indented(const std::string& line) { return line.empty() ? line : fmt::format("  {}\n", line); }

}  // namespace
}  // namespace detail

using namespace detail;

template <class T>
Solver<T>::Solver(const Operator<T>& A, const Options& defaults, const std::string& prefix) {
  require_square(*map_of(A), "a Solver");
  A.context().agree([&] {
    const OptionReader options = solver_option_reader(A.context(), defaults, prefix);
    check(Request(options));
    impl_ = std::make_unique<SolverState<Value<T>>>(SolverState<Value<T>>{map_of(A), options, Settings(options)});
  });
}

template <class T>
Solver<T>::Solver(Solver&& other) noexcept = default;

template <class T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept = default;

template <class T>
Solver<T>::~Solver() = default;

template <class T>
void Solver<T>::set_options(const Options& options) {
  SolverState<Value<T>>& state = state_of(impl_);
  OptionReader updated = state.options;
  state.A->rows().context().agree([&] {
    updated.override_with(checked_solver_options(options));
    check(Request(updated));
  });
  state.settings = Settings(updated);
  state.options = updated;
  const auto is_setting = [](const auto& given) {
    return std::ranges::count(settings_options(), given.first, &OptionSpec::name) > 0;
  };
  if (!std::ranges::all_of(store(options).all(), is_setting)) state.engine.reset();
}

template <class T>
void Solver<T>::set_preconditioner(const Operator<T>& M) {
  SolverState<Value<T>>& state = state_of(impl_);
  constexpr const char* call = "Solver::set_preconditioner";
  require_same_layout(call, "the preconditioner's rows", M.row_layout(), "the matrix", state.A->rows());
  require_same_layout(call, "the preconditioner's columns", M.column_layout(), "the matrix", state.A->rows());
  state.engine.reset();
  state.given_preconditioner = map_of(M);
}

template <class T>
void Solver<T>::set_monitor(std::function<void(int, double)> monitor) {
  state_of(impl_).callbacks.monitor = std::move(monitor);
}

template <class T>
void Solver<T>::set_stopping_test(std::function<Reason(int, double)> test) {
  state_of(impl_).callbacks.stopping_test = std::move(test);
}

template <class T>
void Solver<T>::set_up() {
  SolverState<Value<T>>& state = state_of(impl_);
  if (state.engine && !state.engine->is_stale()) return;
  state.engine.reset();
  state.M.reset();
  const Choice choice = choose_method(Request(state.options), *state.A);
  state.A->prepare();
  state.M = state.given_preconditioner ? state.given_preconditioner : make_preconditioner(*state.A, state.options);
  state.M->prepare();
  std::unique_ptr<Engine<Value<T>>> engine;  // Kept only if every rank has one.
  state.A->rows().context().agree([&] {
    const auto& null_space = state.A->null_space();
    if (null_space.owner) state.M = std::make_shared<Projected<Value<T>>>(state.M, null_space);
    engine = std::make_unique<Engine<Value<T>>>(*state.A, *state.M, choice, state.options);
  });
  state.engine = std::move(engine);
}

template <class T>
Result Solver<T>::solve(const Vector<T>& b, Vector<T>& x) {
  const SolverState<Value<T>>& state = state_of(impl_);
  constexpr const char* call = "Solver::solve";
  require_same_layout(call, "the right-hand side", b.layout(), "the matrix", state.A->rows());
  require_same_layout(call, "the solution", x.layout(), "the matrix", state.A->columns());
  require_apart(call, "b and x", b, x);
  set_up();

  const std::string& prefix = state.options.prefix();
  const auto rhs = array_of(b), solution = array_of(x);
  Outcome outcome = state.engine->solve(state.settings, state.callbacks, rhs, solution);
  changed(x);
  outcome.explanation = explain<Value<T>>({*state.A, *state.M, rhs, solution, state.engine->scratch(),
                                           state.engine->choice(), state.settings, prefix, outcome});
  if (b.layout().context().rank() == 0) {
    if (state.settings.prints_reason) print_now(reason_line(outcome, prefix));
    if (state.settings.prints_view) print_now(view());
  }
  auto result = Access::wrap<Result>(std::move(outcome));
  if (state.settings.throws_on_failure && !result.converged()) {
    throw Error(fmt::format("the solve did not converge ({}). {}", name(result.reason()), result.explanation()),
                Error::Kind::not_converged);
  }
  return result;
}

template <class T>
std::string Solver<T>::ksp_type() {
  set_up();
  return std::string(impl_->engine->choice().ksp_type);
}

template <class T>
std::string Solver<T>::pc_type() {
  set_up();
  return impl_->M->type();
}

template <class T>
std::string Solver<T>::view() {
  set_up();
  const SolverState<Value<T>>& state = *impl_;
  const Context& context = state.A->rows().context();
  const Settings& settings = state.settings;
  const auto [ksp_type, variant, is_automatic] = state.engine->choice();
  const std::string& prefix = state.options.prefix();
  const std::string where = fmt::format("{}{} MPI process{}", prefix.empty() ? "" : fmt::format("({}) ", prefix),
                                        context.ranks(), context.ranks() > 1 ? "es" : "");

  std::string text = fmt::format("KSP Object: {}\n  type: {}\n", where, ksp_type);
  if (is_automatic) text += "  chosen by Krait, so the true residual must meet the tolerance\n";
  text += indented(state.options.describe(find_type(catalogue().krylov, ksp_type).options));
  text += fmt::format("  maximum iterations={}, minimum iterations={}, initial guess is {}\n", settings.max_it,
                      settings.min_it, settings.has_guess ? "nonzero" : "zero");
  text += fmt::format("  tolerances: relative={:g}, absolute={:g}, divergence={:g}\n", settings.rtol, settings.atol,
                      settings.divtol(is_automatic));
  text += fmt::format("  {} preconditioning\n  using {} norm type for convergence test\n", name(variant.side),
                      name(variant.norm));
  text += fmt::format("PC Object: {}\n  type: {}\n{}", where, state.M->type(), indented(state.M->describe()));
  text += fmt::format("Mat Object: {}\n  type: {}\n{}", where, state.A->type(), indented(state.A->describe()));
  if (const std::size_t size = state.A->null_space().basis.size(); size > 0) {
    text += fmt::format("  has a null space of dimension {}\n", size);
  }
  return text + fmt::format("Back end: {} ({})\n", context.backend(), context.hardware());
}

#define KRAIT_INSTANTIATE(T) template class Solver<T>;
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
