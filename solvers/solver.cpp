#include <fmt/core.h>

#include <algorithm>
#include <krait/solver.hpp>
#include <sstream>

#include "core/text.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/layout_checks.hpp"
#include "linalg/public_values.hpp"
#include "linalg/vector_data.hpp"
#include "solvers/engine.hpp"
#include "solvers/explanation.hpp"
#include "solvers/following.hpp"
#include "solvers/option_list.hpp"
#include "solvers/projected.hpp"

namespace krait {
namespace detail {

// What a Solver holds. The engine is null until it is set up.
template <class T>
struct SolverState {
  using Map = std::shared_ptr<LinearMap<T>>;

  Map A;
  OptionReader options;
  Request request;
  Settings settings;
  Callbacks callbacks = {};
  Map source_of_preconditioner = A;  // What -pc_type is built from; null if the user gave the preconditioner.
  Map M = nullptr;
  Map projected_preconditioner = nullptr;  // If A has a null space.
  std::unique_ptr<Engine<T>> engine = nullptr;
  bool is_solving = false;

  const LinearMap<T>& applied_preconditioner() const {
    return projected_preconditioner ? *projected_preconditioner : *M;
  }

  void use_preconditioner(Map source, Map given) {
    engine.reset();
    projected_preconditioner.reset();
    source_of_preconditioner = std::move(source);
    M = std::move(given);
  }
};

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

// Keeps callbacks from changing what a solve rests on.
template <class T>
class Solving {
 public:
  explicit Solving(SolverState<T>& state) : state_(state), matrix_(*state.A), preconditioner_(*state.M) {
    state.is_solving = true;
  }
  Solving(const Solving&) = delete;
  Solving& operator=(const Solving&) = delete;
  ~Solving() { state_.is_solving = false; }

 private:
  SolverState<T>& state_;
  typename LinearMap<T>::Hold matrix_, preconditioner_;
};

template <class T>
void require_fit(std::string_view call, const LinearMap<T>& given, const LinearMap<T>& A) {
  require_same_layout(call, "the preconditioner's rows", given.rows(), "the matrix", A.rows());
  require_same_layout(call, "the preconditioner's columns", given.columns(), "the matrix", A.rows());
}

std::string reason_line(const Outcome& outcome, const std::string& prefix) {
  return fmt::format("  Linear {}{}solve {} due to {} iterations {}\n", prefix, prefix.empty() ? "" : " ",
                     static_cast<int>(outcome.reason) > 0 ? "converged" : "did not converge", name(outcome.reason),
                     outcome.iterations);
}

std::string indented(const std::string& lines) {
  std::string text;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) text += fmt::format("  {}\n", line);
  return text;
}

// Not collective.
template <class T>
std::string describe(const SolverState<T>& state) {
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

}  // namespace
}  // namespace detail

using namespace detail;

template <class T>
Solver<T>::Solver(const Operator<T>& A, const Options& defaults, const std::string& prefix) {
  require_square(*map_of(A), "a Solver");
  A.context().agree([&] {
    const OptionReader options = solver_option_reader(A.context(), defaults, prefix);
    check(Request(options));
    impl_ = std::make_unique<SolverState<Value<T>>>(
        SolverState<Value<T>>{map_of(A), options, Request(options), Settings(options)});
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
  SolverState<Value<T>>& state = idle_state_of(impl_, "Solver::set_options");
  OptionReader updated = state.options;
  state.A->rows().context().agree([&] {
    updated.override_with(checked_solver_options(options));
    check(Request(updated));
  });
  state.settings = Settings(updated);
  state.request = Request(updated);
  state.options = updated;
  const auto is_setting = [](const auto& given) {
    return std::ranges::count(settings_options(), given.first, &OptionSpec::name) > 0;
  };
  if (std::ranges::all_of(store(options).all(), is_setting)) return;
  state.use_preconditioner(state.source_of_preconditioner, state.source_of_preconditioner ? nullptr : state.M);
}

template <class T>
void Solver<T>::set_preconditioner(const Operator<T>& M) {
  constexpr const char* call = "Solver::set_preconditioner";
  require_fit(call, *map_of(M), *idle_state_of(impl_, call).A);
  impl_->use_preconditioner(nullptr, map_of(M));
}

template <class T>
void Solver<T>::set_preconditioner_matrix(const Operator<T>& P) {
  constexpr const char* call = "Solver::set_preconditioner_matrix";
  require_fit(call, *map_of(P), *idle_state_of(impl_, call).A);
  impl_->use_preconditioner(map_of(P), nullptr);
}

template <class T>
void Solver<T>::set_monitor(const std::function<void(int, double)>& monitor) {
  idle_state_of(impl_, "Solver::set_monitor").callbacks.monitor = monitor;
}

template <class T>
void Solver<T>::set_stopping_test(const std::function<Reason(int, double)>& test) {
  idle_state_of(impl_, "Solver::set_stopping_test").callbacks.stopping_test = test;
}

template <class T>
void Solver<T>::set_up() {
  SolverState<Value<T>>& state = state_of(impl_);
  if (state.is_solving) return;
  LinearMap<Value<T>>& A = *state.A;
  const Event event(A.device(), "KSPSetUp");
  A.device().comm().agree([&] {
    A.require_assembled("Solver");
    if (!state.M) state.M = following(state.source_of_preconditioner, state.options, rounding_for(state.request));
    state.M->require_assembled("Solver");
  });
  A.notice_changes();
  if (state.source_of_preconditioner != state.A) state.M->notice_changes();
  A.prepare();
  if (!state.settings.reuses_preconditioner) state.M->follow_matrix();
  state.M->prepare();

  const Choice choice = choose_method(state.request, A, *state.M);
  if (state.engine && !state.engine->is_stale() && state.engine->choice() == choice) return;
  state.use_preconditioner(state.source_of_preconditioner, state.M);
  std::unique_ptr<Engine<Value<T>>> engine;  // Kept only if every rank has one.
  A.device().comm().agree([&] {
    if (A.null_space().owner)
      state.projected_preconditioner = std::make_shared<Projected<Value<T>>>(state.M, A.null_space());
    engine = std::make_unique<Engine<Value<T>>>(A, state.applied_preconditioner(), choice, state.options);
  });
  state.engine = std::move(engine);
}

template <class T>
Result Solver<T>::solve(const Vector<T>& b, Vector<T>& x) {
  constexpr const char* call = "Solver::solve";
  SolverState<Value<T>>& state = idle_state_of(impl_, call);
  require_same_layout(call, "the right-hand side", b.layout(), "the matrix", state.A->rows());
  require_same_layout(call, "the solution", x.layout(), "the matrix", state.A->columns());
  Device& device = state.A->device();
  device.comm().agree([&] { require_apart(call, "b and x", b, x); });
  set_up();

  const Event event(device, "KSPSolve");
  const Solving solving(state);
  const std::string& prefix = state.options.prefix();
  const auto rhs = array_of(b), solution = state.engine->stand_in_for(array_of(x), state.settings, state.callbacks);
  Outcome outcome = state.engine->solve(state.settings, state.callbacks, rhs, solution);
  state.M->note_solve(outcome.iterations, outcome.history.back() / outcome.history.front());
  outcome.explanation =
      explain<Value<T>>({*state.A, state.applied_preconditioner(), rhs, solution, state.engine->scratch(),
                         state.engine->choice(), state.settings, prefix, outcome});
  if (const auto& data = data_of(x); data.entries != solution.data) {
    device.copy(data.entries, solution.data, data.bytes());
    device.wait();
  }
  changed(x);
  if (b.layout().context().rank() == 0) {
    if (state.settings.prints_reason) print_now(reason_line(outcome, prefix));
    if (state.settings.prints_view) print_now(describe(state));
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
  return describe(*impl_);
}

#define KRAIT_INSTANTIATE(T) template class Solver<T>;
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
