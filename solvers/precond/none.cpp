#include "exec/scalar_list.hpp"
#include "linalg/vector/vector_ops.hpp"
#include "solvers/methods.hpp"

namespace krait::detail {
namespace {

template <class T>
class Identity final : public LinearMap<T> {
 public:
  using LinearMap<T>::LinearMap;

  std::string type() const override { return "none"; }
  bool keeps_definiteness() const override { return true; }
  bool looks_positive_definite() const override { return true; }
  bool refresh(const LinearMap<T>& /*A*/) override { return true; }
  void apply(const T* x, T* y) const override {
    vector_ops<T>(this->device()).assign(this->device(), {y, this->local_rows()}, x);
  }
  std::optional<Pointwise<T>> pointwise() const override { return Pointwise<T>{}; }
};

template <class T>
std::shared_ptr<LinearMap<T>> make(const PreconditionerRequest<T>& request) {
  return std::make_shared<Identity<T>>(request.A.columns(), request.A.rows());
}

}  // namespace

template <class T>
std::shared_ptr<LinearMap<T>> identity(const Layout& layout) {
  return std::make_shared<Identity<T>>(layout, layout);
}

template <class T>
PreconditionerType<T> none() {
  return {.name = "none", .make = make<T>};
}

#define KRAIT_INSTANTIATE(T)             \
  template PreconditionerType<T> none(); \
  template std::shared_ptr<LinearMap<T>> identity(const Layout&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
