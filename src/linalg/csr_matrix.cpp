#include <krait/csr_matrix.hpp>

#include "exec/scalar_list.hpp"
#include "linalg/layout_checks.hpp"
#include "linalg/matrix_analysis.hpp"
#include "linalg/public_values.hpp"
#include "linalg/vector_data.hpp"

namespace krait {
namespace {

using namespace detail;

template <class T>
std::shared_ptr<Matrix<Value<T>>> make_matrix(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays) {
  require_same_context("CsrMatrix", "its rows", rows, "its columns", columns);
  Assembled<Value<T>> assembled;
  rows.context().agree([&] {
    assembled = assemble<Value<T>>(rows, columns, {arrays.offsets, arrays.columns, inward(arrays.values)});
  });
  return std::make_shared<Matrix<Value<T>>>(rows, columns, std::move(assembled));
}

template <class T>
Matrix<Value<T>>& matrix_of(const CsrMatrix<T>& A) {
  return dynamic_cast<Matrix<Value<T>>&>(*map_of(A));
}

}  // namespace

template <class T>
CsrMatrix<T>::CsrMatrix(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays)
    : Operator<T>(make_matrix(rows, columns, arrays)) {}

template <class T>
Index CsrMatrix<T>::nonzeros() const {
  return matrix_of(*this).nonzeros();
}

template <class T>
Vector<T> CsrMatrix<T>::diagonal() const {
  const Matrix<Value<T>>& A = matrix_of(*this);
  require_same_layout("CsrMatrix::diagonal", "the rows", A.rows(), "the columns", A.columns());
  Vector<T> result(A.rows());
  A.ops().diagonal(A, array_of(result).data);
  return result;
}

template <class T>
Real<T> CsrMatrix<T>::norm(MatrixNorm type) const {
  return norm_of(matrix_of(*this), type);
}

template <class T>
MatrixProperties CsrMatrix<T>::properties() const {
  return matrix_of(*this).properties();
}

template <class T>
void CsrMatrix<T>::drop_caches() const {
  matrix_of(*this).drop_caches();
}

#define KRAIT_INSTANTIATE(T) template class CsrMatrix<T>;
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
