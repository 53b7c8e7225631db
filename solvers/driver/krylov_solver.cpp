#include "solvers/driver/krylov_solver.hpp"

#include <fmt/format.h>

#include <deque>

#include "exec/scalar_list.hpp"
#include "linalg/matrix/input.hpp"
#include "linalg/matrix/transpose.hpp"
#include "linalg/spgemm/cached_spgemm.hpp"
#include "linalg/spgemm/selection.hpp"
#include "solvers/driver/multi_rhs.hpp"
#include "solvers/driver/preconditioner_slot.hpp"
#include "solvers/driver/projected.hpp"

namespace krait::detail {
namespace {

// Each column's sum of squares. One dense row would make the whole of A^H A dense.
template <class T>
Entries<T> diagonal_of_normal_matrix(const Matrix<T>& A, const Matrix<T>& adjoint) {
  Device& device = A.device();
  const VectorOps<T>& ops = vector_ops<T>(device);
  Matrix<T> squares(A.columns(), A.rows());
  squares.replace(transposed(A.entries()));
  ops.multiply(device, array_of(squares.values()), squares.values().data(), adjoint.values().data());
  squares.use_format(Format::teams);
  squares.prepare();
  const auto ones = diagonal_matrix<T>(A.rows()), result = diagonal_matrix<T>(A.columns());
  squares.apply(ones->values().data(), result->values().data());
  return copy_of_entries(*result);
}

}  // namespace

template <class T>
Scheme<T>::Scheme(Operators<T> operators, OptionReader options, ChosenBy preconditioner_by)
    : operators_(std::move(operators)),
      options_(std::move(options)),
      request_(options_),
      preconditioner_by_(preconditioner_by) {
  const LinearOperator<T>& A = *operators_.A;
  if (needs_of(request_) == Needs::adjoint) {
    adjoint_ = std::make_shared<Matrix<T>>(A.columns(), A.rows());
    if (operators_.source == operators_.A)
      operators_.source = normal_ = std::make_shared<Matrix<T>>(A.columns(), A.columns());
  }
  M_ = operators_.given ? operators_.given : following(operators_.source, options_, rounding_for(request_));
}

template <class T>
void Scheme<T>::follow_adjoint() {
  const Matrix<T>& A = *as_matrix(*operators_.A);
  if (adjoint_of_ == last_change(A)) return;
  engine_.reset();
  adjoint_->replace(A.ops().adjoint(A.entries()));
  adjoint_->prepare();
  if (normal_ && request_.pc_type != "none") {
    normal_->replace(request_.pc_type == "jacobi" ? diagonal_of_normal_matrix(A, *adjoint_)
                                                  : CachedSpgemm<T>()(adjoint_->entries(), A.entries()));
  }
  adjoint_of_ = last_change(A);
}

template <class T>
void Scheme<T>::follow_preconditioner(bool reuses) {
  if (failed_on_ && failed_on_ == last_change(*operators_.source)) return;
  if (!failure_.empty()) engine_.reset();
  failure_.clear();
  failed_on_.reset();
  try {
    M_->device().comm().abort_on_lone_error([&] {
      if (!reuses) M_->follow_matrix();
      M_->prepare();
    });
  } catch (const Error& error) {
    const bool may_try_smaller = error.kind() == Error::Kind::out_of_memory && preconditioner_by_ == ChosenBy::krait;
    if (error.kind() != Error::Kind::preconditioner_failed && !may_try_smaller) throw;
    failure_ = error.what();
    if (operators_.source) failed_on_ = last_change(*operators_.source);
    engine_.reset();
  }
}

template <class T>
void Scheme<T>::set_up(const Settings& settings) {
  LinearOperator<T>& A = *operators_.A;
  A.prepare();
  if (adjoint_) follow_adjoint();
  follow_preconditioner(settings.reuses_preconditioner);

  // Without its preconditioner, a solve still reports the residual of its start.
  const std::shared_ptr<LinearOperator<T>> M = failure_.empty() ? M_ : identity<T>(A.columns());
  std::vector<Choice> methods = choose_methods(request_, A, *M);
  if (methods != methods_) methods_ = std::move(methods), method_ = 0;
  Choice choice = methods_[method_];
  if (preconditioner_by_ == ChosenBy::krait) choice.is_automatic = true;
  if (engine_ && !engine_->is_stale() && engine_->choice() == choice) return;

  engine_.reset();
  substitute_ = M == M_ ? nullptr : M;
  std::unique_ptr<Engine<T>> engine;  // Kept only if every rank has one.
  A.device().comm().share_errors([&] {
    if (A.null_space().owner) substitute_ = std::make_shared<Projected<T>>(M, A.null_space());
    engine = std::make_unique<Engine<T>>(A, applied(), adjoint_.get(), choice, options_);
  });
  engine_ = std::move(engine);
}

template <class T>
bool Scheme<T>::turn_to_next_method() {
  if (method_ + 1 == methods_.size()) return false;
  ++method_;
  return true;
}

template <class T>
Outcome Scheme<T>::solve(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline,
                         const Check<T>& check, Task<T> task) {
  const typename LinearOperator<T>::Hold hold(*M_);
  Settings allowed = settings;
  if (!failure_.empty()) allowed.max_it = allowed.min_it = 0;
  return completed(engine_->solve(allowed, callbacks, deadline, check, task), check);
}

template <class T>
std::vector<Outcome> Scheme<T>::solve_abreast(const Settings& settings, const Deadline& deadline,
                                              std::span<const Task<T>> tasks,
                                              const std::function<const Check<T>&(std::size_t task)>& check_for) {
  const LinearOperator<T>& A = matrix();
  const bool can_pause = find_krylov<T>(A.device().backend(), choice().ksp_type).can_pause;
  if (tasks.size() < Convoy<T>::fewest_columns || !can_pause || !failure_.empty() || adjoint_) return {};
  std::optional<Convoy<T>> convoy;
  std::shared_ptr<LinearOperator<T>> M;
  std::deque<Engine<T>> engines;
  try {
    A.device().comm().abort_on_lone_error([&] { convoy.emplace(operators_.A, M_); });
    if (!convoy->shares_anything()) return {};
    A.device().comm().share_errors([&] {
      M = convoy->preconditioner();
      if (A.null_space().owner) M = std::make_shared<Projected<T>>(M, A.null_space());
      while (engines.size() < std::min<std::size_t>(tasks.size(), multi_width)) {
        engines.emplace_back(*convoy->matrix(), *M, nullptr, choice(), options_);
      }
    });
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::out_of_memory) return {};
    throw;
  }
  std::vector<Outcome> outcomes(tasks.size());
  std::size_t taken = 0;
  convoy->run(static_cast<int>(engines.size()), [&](int lane) {
    for (std::size_t k = 0; (k = taken++) < tasks.size();) {
      const Check<T>& check = check_for(k);
      outcomes[k] = completed(engines[lane].solve(settings, {}, deadline, check, tasks[k]), check);
    }
  });
  return outcomes;
}

template <class T>
Outcome Scheme<T>::completed(Outcome outcome, const Check<T>& check) {
  outcome.options = spelled();
  const bool is_solved =
      check.tolerance().rigour() == Rigour::none ? outcome.true_residual_met : outcome.has_converged();
  if (failure_.empty()) {
    M_->note_solve(outcome.iterations, outcome.history.back() / outcome.history.front());
  } else if (!is_solved && outcome.reason != Reason::diverged_nanorinf) {
    outcome.reason = Reason::diverged_pc_failed;
    outcome.failure = failure_;
  }
  return outcome;
}

template <class T>
std::string Scheme<T>::spelled() const {
  const std::string& prefix = options_.prefix();
  const KrylovType<double>& type = find_type(catalogue().krylov, choice().ksp_type);
  const Variant variant = choice().variant, usual = type.variants[0];
  std::vector<std::string> parts{fmt::format("-{}ksp_type {}", prefix, type.name)};
  if (variant.side != usual.side) parts.push_back(fmt::format("-{}ksp_pc_side {}", prefix, name(variant.side)));
  if (variant.norm != usual.norm && (variant.side == usual.side || variant.norm == NormType::none)) {
    parts.push_back(fmt::format("-{}ksp_norm_type {}", prefix, name(variant.norm)));
  }
  parts.push_back(options_.describe(type.options, OptionReader::Listing::given));
  if (!operators_.given) parts.push_back(spelled_preconditioner(options_));
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, " "));
}

#define KRAIT_INSTANTIATE(T) template class Scheme<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
