#include "solvers/driver/gathered_preconditioner.hpp"

#include "linalg/gather/gathered_matrix.hpp"
#include "solvers/factor/direct.hpp"
#include "solvers/factor/options.hpp"

namespace krait::detail {
namespace {

template <class T>
class GatheredPreconditioner final : public Preconditioner<T> {
 public:
  GatheredPreconditioner(Matrix<T>& A, const SolverSpec& spec, Rounding rounding)
      : Preconditioner<T>(A),
        A_(A),
        group_(*group_of(A.rows())),
        r_(group_.room_for<T>(A.local_rows(), "a preconditioner")),
        z_(group_.room_for<T>(A.local_rows(), "a preconditioner")) {
    if (const auto matrix = gathered(A)) slot_ = std::make_shared<PreconditionerSlot<T>>(matrix, spec, rounding);
    update(A);
  }

  bool update(const LinearOperator<T>& A) override {
    gathered(*A.source_matrix());
    group_.run([&] {
      slot_->refresh(false);
      traits_ = slot_->traits(), is_definite_ = slot_->looks_positive_definite(), text_ = slot_->describe();
    });
    const Communicator& members = group_.members();
    traits_ = members.broadcast(traits_, 0), is_definite_ = members.broadcast(is_definite_, 0);
    text_ = members.broadcast(text_, 0);
    traits_.needs_host = true, traits_.keeps_definiteness = false;
    return true;
  }

  // A field's own matrix can change while A does not.
  void prepare() override {
    if (!A_.hints().of_fields.empty()) gathered(A_);
  }

  void apply(const T* r, T* z) const override {
    Device& device = this->device();
    if (device.gate() && *device.gate() != 0) return;
    const std::size_t count = this->local_rows();
    group_.collect(std::span(r, count), r_.data());
    group_.run([&] {
      slot_->refresh(true);
      slot_->apply(r_.data(), z_.data());
    });
    group_.deal(z_.data(), std::span(z, count));
  }

  void note_solve(int iterations, double reduction) override {
    if (slot_) slot_->note_solve(iterations, reduction);
  }

  bool needs_rebuild() const override { return group_.members().broadcast(slot_ && slot_->needs_rebuild(), 0); }
  OperatorTraits own_traits() const override { return traits_; }
  bool looks_positive_definite() const override { return is_definite_; }
  std::string describe() const override { return "on the GPU of each group\n" + text_; }

 private:
  Matrix<T>& A_;
  Group& group_;
  Buffer<T> r_, z_;
  std::shared_ptr<PreconditionerSlot<T>> slot_;  // Null but on the drivers.
  OperatorTraits traits_;
  bool is_definite_ = false;
  std::string text_;
};

}  // namespace

template <class T>
bool suits_drivers(const SolverSpec& spec, const LinearOperator<T>& source) {
  if (!can_be_gathered(source) || names_users_code(spec.options)) return false;
  if (spec.preconditioner != Pc::lu && spec.preconditioner != Pc::cholesky) return true;
  const Group& group = *group_of(source.rows());
  if (const auto named = spec.options.choice(factor_options(), parameter::direct_library))
    return named == DirectLibrary::cudss;
  const bool lacks_cudss = group.drives() && (group.backend() != Backend::cuda || !why_no_cudss().empty());
  return source.device().comm().allreduce(lacks_cudss ? 1 : 0) == 0;
}

template <class T>
std::shared_ptr<Preconditioner<T>> gathered_preconditioner(Matrix<T>& A, const SolverSpec& spec, Rounding rounding) {
  return std::make_shared<GatheredPreconditioner<T>>(A, spec, rounding);
}

KRAIT_INSTANTIATE_FUNCTION(suits_drivers)
KRAIT_INSTANTIATE_FUNCTION(gathered_preconditioner)

}  // namespace krait::detail
