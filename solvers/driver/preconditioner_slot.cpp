#include "solvers/driver/preconditioner_slot.hpp"

#include "linalg/matrix/transpose.hpp"
#include "solvers/driver/gathered_preconditioner.hpp"
#include "solvers/driver/in_standard_form.hpp"
#include "solvers/report/failure.hpp"

namespace krait::detail {
namespace {

template <class T>
class GivenInverse final : public Preconditioner<T> {
 public:
  explicit GivenInverse(std::shared_ptr<LinearOperator<T>> inverse)
      : Preconditioner<T>(*inverse), inverse_(std::move(inverse)) {}

  void apply(const T* r, T* z) const override { inverse_->apply(r, z); }

  // A registered function may return a Preconditioner. The slot around this one decides when that is made anew.
  void prepare() override {
    auto* slot = dynamic_cast<PreconditionerSlot<T>*>(inverse_.get());
    slot ? slot->refresh(true) : inverse_->prepare();
  }

  std::shared_ptr<Preconditioner<T>> transposed() override {
    auto* M = dynamic_cast<Preconditioner<T>*>(inverse_.get());
    return M ? M->transposed() : nullptr;
  }

  std::vector<LinearOperator<T>*> children() const override { return {inverse_.get()}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = !as_matrix(*inverse_)}; }
  bool looks_positive_definite() const override { return inverse_->looks_positive_definite(); }
  std::string describe() const override { return inverse_->describe(); }

 private:
  std::shared_ptr<LinearOperator<T>> inverse_;
};

// A failure passes the slots of all the preconditioners that it is nested in. The innermost is the one that failed.
FailedSetUp blamed_on(const SolverSpec& spec, Failure failure) {
  if (failure.pc_type.empty())
    failure.prefix = spec.options.prefix(), failure.pc_type = name(spec.preconditioner.value());
  return FailedSetUp(failure, message_for(failure));
}

}  // namespace

template <class T>
std::shared_ptr<Preconditioner<T>> as_preconditioner(std::shared_ptr<LinearOperator<T>> inverse) {
  return std::make_shared<GivenInverse<T>>(std::move(inverse));
}

template <class T>
PreconditionerSlot<T>::PreconditionerSlot(std::shared_ptr<LinearOperator<T>> given)
    : Preconditioner<T>(*given), matrix_(given), built_(as_preconditioner(std::move(given))) {}

template <class T>
std::shared_ptr<Preconditioner<T>> PreconditionerSlot<T>::build() const {
  const SolverSpec& spec = spec_.value();
  const PreconditionerType<T>& type = preconditioner_type<T>(matrix_->device().backend(), spec.preconditioner.value());
  const PreconditionerRequest<T> request{*matrix_, spec.options, rounding_, *system_};
  const Matrix<T>* A = as_matrix(*matrix_);
  // A diagonal is quicker to apply than its vectors are to move, and the system's hints would stay behind.
  const bool is_diagonal = pc() == Pc::none || pc() == Pc::jacobi || pc() == Pc::pbjacobi;
  const bool reads_system = system_ != matrix_ && (pc() == Pc::fieldsplit || pc() == Pc::ams);
  if (!is_diagonal && !reads_system && suits_drivers(spec, *matrix_))
    return gathered_preconditioner(*matrix_->source_matrix(), spec, rounding_);
  if (A && (type.needs_standard_form || spec.is_for_standard_form) && spec.presolves != false) {
    RowForm<T> form;
    if (StandardForm<T>::is_hidden_in(*A, form))
      return std::make_shared<InStandardForm<T>>(type, request, std::move(form));
  }
  return type.make(request);
}

template <class T>
void PreconditionerSlot<T>::refresh(bool reuses) {
  const bool stays =
      built_ &&
      (!spec_ || reuses || this->is_held() ||
       (of_values_ == last_change(*matrix_) && of_pattern_ == version_of_matrix() && !built_->needs_rebuild()));
  if (!stays) {
    const Event event(matrix_->device(), "PCSetUp");
    // Empty the slot meanwhile, so that an exception cannot leave a half-updated preconditioner in it.
    std::shared_ptr<Preconditioner<T>> M = std::move(built_);
    transpose_.reset();
    try {
      if (!M || of_pattern_ != version_of_matrix() || !M->update(*matrix_)) {
        M.reset();  // Free the old one first, to lower the peak memory.
        M = build();
      }
    } catch (const FailedSetUp& error) {
      throw blamed_on(spec_.value(), error.failure);
    }
    built_ = std::move(M);
    of_pattern_ = version_of_matrix();
    of_values_ = last_change(*matrix_);
    updated_at_ = new_stamp();
  }
  built_->prepare();
}

template <class T>
std::shared_ptr<LinearOperator<T>> PreconditionerSlot<T>::kept_transpose() {
  if (!transpose_) transpose_ = transposed();
  if (!transpose_) {
    if (!as_matrix(*matrix_))
      throw Error("Preconditioner::apply_transpose needs a matrix, and this operator is " + matrix_->type());
    transpose_ = std::make_shared<PreconditionerSlot>(transpose_with_hints(*source_matrix()), spec_.value(), rounding_);
  }
  return transpose_;
}

KRAIT_INSTANTIATE_CLASS(PreconditionerSlot)
KRAIT_INSTANTIATE_FUNCTION(as_preconditioner)

}  // namespace krait::detail
