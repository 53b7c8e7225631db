#pragma once

#include <krait/csr_matrix.hpp>
#include <memory>

namespace krait {

namespace detail {
template <class T>
struct SparseProductState;
}

/// A product of matrices, formed on the back end, that can follow their values. It keeps them alive. Its pattern has
/// every entry to which a term contributes, even if they cancel. Copies refer to the same product. All is collective.
template <class T>
class SparseProduct {
 public:
  /// A B. The column layout of A must be the row layout of B.
  SparseProduct(const CsrMatrix<T>& A, const CsrMatrix<T>& B);

  /// P^T A P, without conjugation.
  static SparseProduct ptap(const CsrMatrix<T>& A, const CsrMatrix<T>& P);

  /// Not collective. It outlives the SparseProduct, and then holds nothing of the factors.
  CsrMatrix<T> matrix() const;

  /// Brings matrix() up to date. While no pattern has changed, that takes the numeric phase only.
  void refresh();

 private:
  SparseProduct() = default;

  std::shared_ptr<detail::SparseProductState<T>> impl_;
};

}  // namespace krait
