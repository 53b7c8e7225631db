#include <krait/sparse_product.hpp>

#include "exec/scalar_list.hpp"
#include "linalg/layout_checks.hpp"
#include "linalg/matrix.hpp"
#include "linalg/public_values.hpp"
#include "linalg/transpose.hpp"

namespace krait {
namespace detail {

// One product of two factors, and the patterns for which its plan holds.
template <class T>
struct ProductStep {
  ProductPlan plan;
  std::shared_ptr<const Pattern> of_left, of_right, of_result;

  void run(const Matrix<T>& A, const Matrix<T>& B, Matrix<T>& C) {
    if (of_left != A.entries().pattern || of_right != B.entries().pattern) of_result.reset();
    Entries<T> result = A.ops().multiply(A.entries(), B.entries(), plan, of_result);
    of_left = A.entries().pattern;
    of_right = B.entries().pattern;
    of_result = result.pattern;
    if (!C.is_assembled() || C.entries().pattern != of_result) return C.replace(std::move(result));
    C.device().copy(C.values().data(), result.values.data(), result.values.bytes());
    C.values_changed();
  }
};

// A B, or with a `partial` result for that, B^T A B.
template <class T>
struct SparseProductState {
  CsrMatrix<T> A, B, result;
  std::optional<CsrMatrix<T>> partial;
  ProductStep<Value<T>> first, second;
};

}  // namespace detail

using namespace detail;

template <class T>
SparseProduct<T>::SparseProduct(const CsrMatrix<T>& A, const CsrMatrix<T>& B) {
  require_same_layout("SparseProduct", "the columns of A", A.column_layout(), "the rows of B", B.row_layout());
  impl_ = std::make_shared<SparseProductState<T>>(
      SparseProductState<T>{A, B, CsrMatrix<T>(A.row_layout(), B.column_layout())});
  refresh();
}

template <class T>
SparseProduct<T> SparseProduct<T>::ptap(const CsrMatrix<T>& A, const CsrMatrix<T>& P) {
  require_same_layout("SparseProduct::ptap", "the columns of A", A.column_layout(), "the rows of P", P.row_layout());
  require_same_layout("SparseProduct::ptap", "the rows of A", A.row_layout(), "the rows of P", P.row_layout());
  SparseProduct product;
  product.impl_ = std::make_shared<SparseProductState<T>>(
      SparseProductState<T>{A, P, CsrMatrix<T>(P.column_layout()), CsrMatrix<T>(A.row_layout(), P.column_layout())});
  product.refresh();
  return product;
}

template <class T>
CsrMatrix<T> SparseProduct<T>::matrix() const {
  if (!impl_) fail("this SparseProduct was moved from");
  return impl_->result;
}

template <class T>
void SparseProduct<T>::refresh() {
  constexpr const char* call = "SparseProduct";
  Matrix<Value<T>>&result = matrix_of(matrix()), &A = matrix_of(impl_->A), &B = matrix_of(impl_->B);
  A.device().comm().agree([&] {
    A.require_assembled(call);
    B.require_assembled(call);
    result.require_writable(call);
    if (result.noted()) result.require_assembled(call);
  });
  A.notice_changes();
  B.notice_changes();
  if (!impl_->partial) return impl_->first.run(A, B, result);
  Matrix<Value<T>>& AB = matrix_of(impl_->partial.value());
  impl_->first.run(A, B, AB);
  impl_->second.run(kept_transpose(B), AB, result);
}

#define KRAIT_INSTANTIATE(T) template class SparseProduct<T>;
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
