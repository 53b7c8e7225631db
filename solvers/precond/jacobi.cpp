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
  explicit Jacobi(const LinearMap<T>& A)
      : LinearMap<T>(A.columns(), A.rows()), inverse_(A.device(), A.local_rows(), "the Jacobi preconditioner") {}

  bool refresh(const LinearMap<T>& A) override {
    T* d = inverse_.data();
    as_matrix(A)->ops().diagonal(*as_matrix(A), d);
    executor(A.device())
        .for_each(
            A.local_rows(), KRAIT_LAMBDA(Local i) { d[i] = d[i] == T{} ? T{1} : T{1} / d[i]; });
    return true;
  }

  std::string type() const override { return "jacobi"; }

  void apply(const T* x, T* y) const override {
    const T* d = inverse_.data();
    note_bytes(this->device(), passes<T>(3, inverse_.size()));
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
  if (!as_matrix(A)) throw Error("-pc_type jacobi needs the entries of a matrix, and this operator is " + A.type());
  std::shared_ptr<LinearMap<T>> jacobi;
  A.device().comm().agree([&] { jacobi = std::make_shared<Jacobi<T>>(A); });
  jacobi->refresh(A);
  return jacobi;
}

}  // namespace

template <class T>
PreconditionerType<T> jacobi() {
  return {.name = "jacobi", .make = make<T>, .keeps_definiteness = true};
}

#define KRAIT_INSTANTIATE(T) template PreconditionerType<T> jacobi();
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
