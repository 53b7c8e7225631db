#include <krait/sparse_product.hpp>

#include "linalg/arrays/public_values.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/matrix/matrix.hpp"
#include "linalg/matrix/transpose.hpp"
#include "linalg/spgemm/cached_spgemm.hpp"

namespace krait {
namespace detail {

// A B, or with a `partial` result for that, B^T A B.
template <class T>
struct SparseProductState {
  CsrMatrix<T> A, B, result;
  std::optional<CsrMatrix<T>> partial;
  CachedSpgemm<Value<T>> first, second;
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
  const Turn turn(A.rows().context());
  A.device().comm().share_errors([&] {
    A.require_assembled(call);
    B.require_assembled(call);
    result.require_writable(call);
    if (result.stash()) result.require_assembled(call);
  });
  A.notice_changes();
  B.notice_changes();
  if (!impl_->partial) return result.update(impl_->first(A.entries(), B.entries()));
  Matrix<Value<T>>& AB = matrix_of(impl_->partial.value());
  AB.update(impl_->first(A.entries(), B.entries()));
  result.update(impl_->second(cached_transpose(B).entries(), AB.entries()));
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, SparseProduct)

}  // namespace krait
