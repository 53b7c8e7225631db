#include "exec/scalar_list.hpp"
#include "solvers/methods.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
class Identity final : public LinearMap<T> {
 public:
  using LinearMap<T>::LinearMap;

  std::string type() const override { return "none"; }
  bool refresh(const LinearMap<T>& /*A*/) override { return true; }
  void apply(const T* x, T* y) const override { this->device().copy(y, x, this->local_rows() * sizeof(T)); }
  std::optional<Pointwise<T>> pointwise() const override { return Pointwise<T>{}; }
};

template <class T>
std::shared_ptr<LinearMap<T>> make(const PreconditionerRequest<T>& request) {
  return std::make_shared<Identity<T>>(request.A.columns(), request.A.rows());
}

}  // namespace

template <class T>
PreconditionerType<T> none() {
  return {.name = "none", .make = make<T>, .keeps_definiteness = true};
}

#define KRAIT_INSTANTIATE(T) template PreconditionerType<T> none();
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
