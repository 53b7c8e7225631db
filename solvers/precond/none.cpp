#include "exec/scalar_list.hpp"
#include "linalg/arrays/vector_ops.hpp"
#include "solvers/interface/methods.hpp"

namespace krait::detail {
namespace {

template <class T>
class Identity final : public LinearOperator<T> {
 public:
  using LinearOperator<T>::LinearOperator;

  std::string type() const override { return "none"; }
  bool keeps_definiteness() const override { return true; }
  bool looks_positive_definite() const override { return true; }
  bool refresh(const LinearOperator<T>& /*A*/) override { return true; }
  void apply(const T* x, T* y) const override {
    vector_ops<T>(this->device()).assign(this->device(), {y, this->local_rows()}, x);
  }
  std::optional<DiagonalScaling<T>> diagonal_scaling() const override { return DiagonalScaling<T>{}; }
};

template <class T>
std::shared_ptr<LinearOperator<T>> make(const PreconditionerRequest<T>& request) {
  return std::make_shared<Identity<T>>(request.A.columns(), request.A.rows());
}

}  // namespace

template <class T>
std::shared_ptr<LinearOperator<T>> identity(const Layout& layout) {
  return std::make_shared<Identity<T>>(layout, layout);
}

template <class T>
PreconditionerType<T> none() {
  return {.name = "none", .make = make<T>};
}

#define KRAIT_INSTANTIATE(T)             \
  template PreconditionerType<T> none(); \
  template std::shared_ptr<LinearOperator<T>> identity(const Layout&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
