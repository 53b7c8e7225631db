// An inner solve. Unless it runs a fixed polynomial, it varies, and so calls for fgmres or fcg outside.
#include "exec/scalar_list.hpp"
#include "solvers/automatic/inner_solver.hpp"

namespace krait::detail {
namespace {

constexpr std::string_view prefixes[] = {"ksp_"};

template <class T>
class Inner final : public Composite<T> {
 public:
  // Naming a tolerance makes it iterate.
  explicit Inner(const PreconditionerRequest<T>& request)
      : Composite<T>(request.A.columns(), request.A.rows()),
        A_(request.shared()),
        solver_(std::make_shared<InnerSolver<T>>(A_, A_, request.options.inner("ksp_").with_defaults("-ksp_rtol 1e-5"),
                                                 request.rounding)) {}

  bool refresh(const LinearOperator<T>& /*A*/) override {
    of_matrix_ = last_change(*A_);
    solver_->prepare();
    return this->take_traits({solver_}, true);
  }

  // It multiplies by the matrix itself, so it cannot stay behind that.
  void prepare() override {
    if (of_matrix_ != last_change(*A_)) refresh(*A_);
  }

  Stamp version() const override { return solver_->version(); }
  std::string type() const override { return "ksp"; }
  std::string describe() const override { return solver_->describe(); }
  void apply(const T* b, T* x) const override { solver_->apply(b, x); }

 private:
  std::shared_ptr<LinearOperator<T>> A_;
  std::shared_ptr<InnerSolver<T>> solver_;
  std::optional<Stamp> of_matrix_;
};

template <class T>
std::shared_ptr<LinearOperator<T>> make(const PreconditionerRequest<T>& request) {
  auto M = std::make_shared<Inner<T>>(request);
  M->prepare();
  return M;
}

}  // namespace

template <class T>
PreconditionerType<T> ksp() {
  return {"ksp", {}, make<T>, prefixes};
}

#define KRAIT_INSTANTIATE(T) template PreconditionerType<T> ksp();
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
