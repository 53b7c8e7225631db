#include "linalg/arrays/vector_ops.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {
namespace {

template <class T>
class Identity final : public Preconditioner<T> {
 public:
  using Preconditioner<T>::Preconditioner;

  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }
  bool looks_positive_definite() const override { return true; }
  bool update(const LinearOperator<T>& /*A*/) override { return true; }
  void apply(const T* x, T* y) const override {
    vector_ops<T>(this->device()).assign(this->device(), {y, this->local_rows()}, x);
  }
  std::optional<DiagonalScaling<T>> diagonal_scaling() const override { return DiagonalScaling<T>{}; }
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_none(const PreconditionerRequest<T>& request) {
  return std::make_shared<Identity<T>>(request.A.columns(), request.A.rows());
}

}  // namespace

template <class T>
PreconditionerType<T> none() {
  return {.name = "none", .make = new_none<T>};
}

KRAIT_INSTANTIATE_FUNCTION(none)

}  // namespace krait::detail
