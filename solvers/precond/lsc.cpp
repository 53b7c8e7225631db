// The least-squares commutator (Elman, Howle, Shadid, Shuttleworth and Tuminaro, 2006), for the Schur complement of a
// flow. With D = diag(A00) and L = A10 D^-1 A01, it takes S^-1 to be -L^-1 (A10 D^-1 A00 D^-1 A01) L^-1.
#include "core/fail.hpp"
#include "solvers/automatic/inner_solver.hpp"
#include "solvers/precond/schur.hpp"

namespace krait::detail {
namespace {

constexpr const char* for_commutator = "the least-squares commutator";
constexpr std::string_view lsc_prefixes[] = {"lsc_"};

constexpr OptionSpec lsc_table[] = {
    {"pc_lsc_scale_diag", OptionSpec::Type::flag, "true", "Scale by the diagonal of A00, which a graded mesh needs."}};

template <class T>
class Commutator final : public Preconditioner<T> {
 public:
  // Collective.
  Commutator(const SchurComplement<T>& S, const PreconditionerRequest<T>& request)
      : Preconditioner<T>(S),
        blocks_(S.blocks()),
        L_({blocks_.A00, blocks_.A01, blocks_.A10, nullptr},
           request.options.get(lsc_table, "pc_lsc_scale_diag").flag() ? Weights::diagonal : Weights::none),
        u_(make_buffer<T>(S.device(), blocks_.A00->local_rows(), for_commutator)),
        v_(make_buffer<T>(S.device(), blocks_.A00->local_rows(), for_commutator)),
        p_(make_buffer<T>(S.device(), S.local_rows(), for_commutator)) {
    L_.refresh();
    L_.matrix()->change_hints().null_space = S.null_space();
    solver_ = inner_solver<T>({L_.matrix(), L_.matrix()}, request.options.inner("lsc_"), request.rounding);
    solver_->set_up();
  }

  bool update(const LinearOperator<T>& /*S*/) override {
    L_.refresh();
    solver_->set_up();
    return true;
  }

  void apply(const T* r, T* z) const override {
    Device& device = this->device();
    const VectorOps<T>& ops = vector_ops<T>(device);
    solver_->apply(r, p_.data());
    blocks_.A01->apply(p_.data(), u_.data());
    ops.multiply(device, array_of(u_), u_.data(), L_.weights());
    blocks_.A00->apply(u_.data(), v_.data());
    ops.multiply(device, array_of(v_), v_.data(), L_.weights());
    blocks_.A10->apply(v_.data(), p_.data());
    ops.scale(device, array_of(p_), T{-1});
    solver_->apply(p_.data(), z);
  }

  std::vector<LinearOperator<T>*> children() const override {
    return {solver_.get(), blocks_.A00.get(), blocks_.A01.get(), blocks_.A10.get()};
  }

  std::string describe() const override { return solver_->describe(); }

 private:
  TwoByTwo<T> blocks_;
  SparseSchurComplement<T> L_;  // It holds -L, and the sign cancels.
  Buffer<T> u_, v_, p_;
  std::shared_ptr<KrylovSolver<T>> solver_;
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_lsc(const PreconditionerRequest<T>& request) {
  const auto* S = dynamic_cast<const SchurComplement<T>*>(&request.A);
  if (!S) {
    fail(
        "-{}pc_type lsc is for a Schur complement, as in -pc_type fieldsplit -pc_fieldsplit_type schur "
        "-fieldsplit_1_pc_type lsc",
        request.options.prefix());
  }
  return std::make_shared<Commutator<T>>(*S, request);
}

}  // namespace

template <class T>
PreconditionerType<T> lsc() {
  return {"lsc", lsc_table, new_lsc<T>, lsc_prefixes};
}

KRAIT_INSTANTIATE_FUNCTION(lsc)

}  // namespace krait::detail
