// The inverse of the diagonal. As in PETSc, a zero there is taken as 1.
#include <krait/error.hpp>

#include "exec/scalar_list.hpp"
#include "executor.hpp"
#include "linalg/matrix.hpp"
#include "solvers/methods.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
class Jacobi final : public LinearMap<T> {
 public:
  using LinearMap<T>::LinearMap;

  void build(const Matrix<T>& A) {
    inverse_ = Buffer<T>(A.device(), A.local_rows(), "the Jacobi preconditioner");
    T* d = inverse_.data();
    A.ops().diagonal(A, d);
    executor(A.device())
        .for_each(
            A.local_rows(), KRAIT_LAMBDA(Local i) { d[i] = d[i] == T{} ? T{1} : T{1} / d[i]; });
  }

  std::string type() const override { return "jacobi"; }

  void apply(const T* x, T* y) const override {
    const T* d = inverse_.data();
    executor(this->device())
        .for_each(
            this->local_rows(), KRAIT_LAMBDA(Local i) { y[i] = d[i] * x[i]; });
  }

  std::optional<Pointwise<T>> pointwise() const override { return Pointwise<T>{inverse_.data()}; }

 private:
  Buffer<T> inverse_;
};

template <class T>
std::shared_ptr<LinearMap<T>> make(const LinearMap<T>& A, const OptionReader& /*options*/) {
  const Matrix<T>* matrix = as_matrix(A);
  if (!matrix) throw Error("-pc_type jacobi needs the entries of a matrix, and this operator is " + A.type());
  auto jacobi = std::make_shared<Jacobi<T>>(A.columns(), A.rows());
  A.device().comm().agree([&] { jacobi->build(*matrix); });
  return jacobi;
}

}  // namespace

template <class T>
PreconditionerType<T> jacobi() {
  return {"jacobi", {}, make<T>};
}

#define KRAIT_INSTANTIATE(T) template PreconditionerType<T> jacobi();
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
