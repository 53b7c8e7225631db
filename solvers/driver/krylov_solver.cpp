#include "solvers/driver/krylov_solver.hpp"

#include "core/fail.hpp"
#include "solvers/driver/method_choice.hpp"
#include "solvers/driver/passes.hpp"

namespace krait::detail {

template <class T>
KrylovSolver<T>::KrylovSolver(Operators<T> operators, SolverSpec spec, Nesting<T> nesting)
    : Preconditioner<T>(*operators.A),
      A_(operators.A),
      spec_(std::move(spec)),
      settings_(spec_.options),
      nesting_(nesting) {
  require_shape(spec_, *A_);
  if (spec_.method == Ksp::preonly) settings_.max_it = 1;
  constexpr int most_steps = 1000;  // Each is a node of a graph.
  if (has_fixed_steps() && (settings_.max_it < 1 || settings_.max_it > most_steps))
    fail("-{}ksp_max_it must be from 1 to {}, not {}", spec_.options.prefix(), most_steps, settings_.max_it);
  if (spec_.needs() == Needs::adjoint) {
    least_squares_ = std::make_unique<LeastSquares<T>>();
    least_squares_->adjoint = std::make_shared<Matrix<T>>(A_->columns(), A_->rows());
    if (operators.source == A_)
      operators.source = least_squares_->normal = std::make_shared<Matrix<T>>(A_->columns(), A_->columns());
  }
  const Rounding rounding = has_fixed_steps() ? nesting.rounding : rounding_for(spec_);
  slot_ = operators.given ? std::dynamic_pointer_cast<PreconditionerSlot<T>>(operators.given)
                          : std::make_shared<PreconditionerSlot<T>>(operators.source, spec_, rounding,
                                                                    least_squares_ ? nullptr : A_);
  if (!slot_) slot_ = std::make_shared<PreconditionerSlot<T>>(operators.given);
}

template <class T>
KrylovSolver<T>::KrylovSolver(const KrylovSolver& model, std::shared_ptr<LinearOperator<T>> A, Preconditioner<T>& M)
    : Preconditioner<T>(*A),
      A_(std::move(A)),
      spec_(model.spec_),
      settings_(model.settings_),
      nesting_(model.nesting_),
      slot_(model.slot_),
      choice_(model.choice_) {
  use(M);
  if (model.smoother_) smoother_ = model.smoother_->with_operators(*A_, *M_);
  if (model.work_) allocate();
}

template <class T>
void KrylovSolver<T>::update_preconditioner(bool reuses) {
  if (failure_ && slot_->pc() && failed_on_ == last_change(slot_->matrix())) return;
  failure_.reset();
  try {
    this->device().comm().abort_on_lone_error([&] { slot_->refresh(reuses); });
  } catch (const Error& error) {
    const bool is_too_large = error.kind() == Error::Kind::out_of_memory && spec_.krait_chose_preconditioner;
    if (nesting_.role != Role::outermost || (error.kind() != Error::Kind::preconditioner_failed && !is_too_large))
      throw;
    const auto* failed = dynamic_cast<const FailedSetUp*>(&error);
    const auto cause = is_too_large ? Failure::Cause::out_of_memory : Failure::Cause::refused;
    failure_ = failed ? failed->failure : Failure{.cause = cause, .subject = error.what()};
    failed_on_ = last_change(slot_->matrix());
    // Substitute the identity, so that the solve can still report its initial residual.
    const Matrix<T> square(A_->columns(), A_->columns());
    identity_ = preconditioner_type<T>(this->device().backend(), Pc::none).make({square, spec_.options, {}});
  }
}

template <class T>
void KrylovSolver<T>::use(Preconditioner<T>& M) {
  projected_ = A_->null_space().owner ? std::make_shared<Projected<T>>(M, A_->null_space()) : nullptr;
  M_ = projected_ ? projected_.get() : &M;
}

// Not collective.
template <class T>
void KrylovSolver<T>::allocate() {
  Device& device = this->device();
  const KrylovType<T>& type = krylov_type<T>(device.backend(), choice_.method);
  if (applies_once()) return;
  if (nesting_.role == Role::inner) {
    spare_ = Buffer<T>(device, 2 * padded_stride(A_->local_rows()), "an inner solver");
    nesting_.scratch = {spare_.data(), spare_.data() + spare_.size() / 2};
  }
  if (has_fixed_steps()) {
    smoother_ = type.make_smoother({*A_, *M_, settings_.max_it, nesting_.is_hermitian}, spec_.options);
    return;
  }
  constexpr const char* purpose = "a solver's vectors";
  const OperatorTraits of_M = M_->traits();
  work_.reset(new Workspace<T>{{device, std::size_t(A_->local_rows()), purpose},
                               {device, std::size_t(std::max(A_->local_rows(), this->local_rows())), purpose},
                               {device, 1, purpose},
                               {device, static_cast<Local>(A_->rows().size() / device.comm().size()),
                                of_M.launches_many_kernels ? Loop::Body::many_kernels : Loop::Body::few_kernels,
                                of_M.needs_host || A_->traits().needs_host ? Loop::Mode::eager : Loop::Mode::recorded,
                                runtime(A_->rows().context()).status_line}});
  work_->method = type.make({*A_, *M_, slot_->matrix(), choice_.variant, work_->iteration, work_->rhs.data(),
                             work_->vector.data(), least_squares_ ? least_squares_->adjoint.get() : nullptr, of_values_,
                             spec_.wants_spectrum, failure_ || slot_->pc() == Pc::none},
                            spec_.options);
}

template <class T>
void KrylovSolver<T>::set_up(bool reuses_preconditioner) {
  of_values_ = 0;
  if (!applies_once()) A_->prepare();
  if (least_squares_) least_squares_->update(*as_matrix(*A_), spec_.preconditioner);
  update_preconditioner(nesting_.role == Role::outermost ? reuses_preconditioner : settings_.reuses_preconditioner);
  Preconditioner<T>& M = failure_ ? *identity_ : *slot_->get();

  std::vector<MethodChoice> methods = choose_methods(spec_, *A_, M, slot_->matrix());
  if (methods != methods_) methods_ = std::move(methods), tried_methods_ = 0;
  const Stamp version = std::max({A_->version(), M.version(), least_squares_ ? least_squares_->adjoint->version() : 0});
  if (of_version_ != version || choice_ != methods_[tried_methods_]) {
    choice_ = methods_[tried_methods_];
    of_version_ = 0;
    smoother_.reset(), work_.reset();
    this->advance_version();
    this->device().comm().share_errors([&] { use(M), allocate(); });
    of_version_ = version;
  }
  if (smoother_) smoother_->prepare(nesting_.scratch);
  of_values_ = std::max(last_change(*A_), slot_->pc() ? slot_->updated_at() : last_change(slot_->matrix()));
}

// An inner solver applies the matrix, so it must follow new values even under -ksp_reuse_preconditioner.
template <class T>
void KrylovSolver<T>::prepare() {
  if (of_values_ < last_change(*A_)) set_up();
}

template <class T>
void KrylovSolver<T>::apply(const T* b, T* x) const {
  if (applies_once()) return precondition(*M_, b, x);
  Iterate<T> iterate{x, spare_.data()};
  solve(b, iterate, Start::zero);
  if (iterate.x != x) vector_ops<T>(this->device()).assign(this->device(), {x, this->local_rows()}, iterate.x);
}

// An inner solve is a single pass, with no check of the true residual.
template <class T>
void KrylovSolver<T>::solve(const T* rhs, Iterate<T>& iterate, Start start) const {
  if (smoother_) return smoother_->run(rhs, iterate, start);
  Device& device = this->device();
  if (device.gate() && device.read(device.gate()) != 0) return;
  const Device::Gate open(device, nullptr);
  const Array<T> b{const_cast<T*>(rhs), A_->local_rows()}, x{iterate.x, this->local_rows()}, r = residual();
  const auto residual_of = [&](const T* at, T* to) {
    A_->apply(at, to);
    vector_ops<T>(device).waxpy(device, {to, b.size}, T{-1}, to, b.data);
  };
  const Real<T> b_norm = two_norm(device, {b});
  Passes<T> passes(*this, settings_, {b, x}, b_norm, residual_of);
  passes.has_x = start == Start::guess;
  const double reference = passes.reference();
  passes.has_x ? residual_of(x.data, r.data) : device.copy(r.data, b.data, b.size * sizeof(T));

  // The outer method has scaled b, so an absolute tolerance means nothing unless the user has named one.
  const double atol = settings_.atol_was_given ? settings_.atol : 0;
  Outcome outcome;
  outcome.reason = passes.run(passes.plan(passes.has_x ? two_norm(device, {r}) : b_norm, reference, atol));
  device.copy(x.data, passes.form_solution(), x.size * sizeof(T));
  passes.finish(outcome);
  if (settings_.prints_failure && device.comm().rank() == 0) print_now(closing_lines(outcome, spec_, settings_));
}

// An inner solver that iterates reports its own solves to its preconditioner, in Passes::finish().
template <class T>
void KrylovSolver<T>::note_solve(int iterations, double reduction) {
  if (has_fixed_steps()) Preconditioner<T>::note_solve(iterations, reduction);
}

template <class T>
std::vector<LinearOperator<T>*> KrylovSolver<T>::children() const {
  return {applies_once() ? nullptr : A_.get(), slot_->get()};
}

template <class T>
OperatorTraits KrylovSolver<T>::own_traits() const {
  const bool iterates = !has_fixed_steps();
  return {
      .keeps_definiteness = !iterates, .needs_host = iterates, .is_nonlinear = iterates, .launches_many_kernels = true};
}

template <class T>
std::string KrylovSolver<T>::as_options() const {
  return nesting_.role == Role::outermost ? options_for(spec_, choice_, slot_->pc() == spec_.preconditioner)
                                          : inner_options_for(spec_, choice_, settings_);
}

template <class T>
std::string KrylovSolver<T>::describe() const {
  return as_options() + '\n' + indented(slot_->describe());
}

KRAIT_INSTANTIATE_CLASS(KrylovSolver)

}  // namespace krait::detail
