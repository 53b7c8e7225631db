// Products with an operator, fused with the work that consumes them. For portable sources.
#pragma once

#include <optional>

#include "exec/event_log.hpp"
#include "linalg/matrix.hpp"
#include "product_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
class MatrixProduct final : public Product<T> {
 public:
  MatrixProduct(const Matrix<T>& A, Format format);

  bool refresh() override { return local_.refresh(exec_) && (!remote_ || remote_->refresh(exec_)); }
  bool is_mirrored() const override { return local_.is_mirrored(); }
  void multiply(const T* x, T* y) const override;
  void multiply_from_csr(const T* x, T* y) const override;
  std::string format() const override { return local_.name(); }
  std::size_t bytes() const override { return local_.bytes() + (remote_ ? remote_->bytes() : 0); }

  const LocalProduct<T>& local() const { return local_; }

 private:
  template <class WithRows>
  void multiply_blocks(const T* x, T* y, const WithRows& with_rows) const;

  Executor& exec_;
  const Matrix<T>& A_;
  LocalProduct<T> local_;
  std::optional<LocalProduct<T>> remote_;
  Buffer<T> remote_scratch_;
};

// The bytes of the matrix, and of x and y.
template <class T>
double product_bytes(const Matrix<T>& A, std::size_t matrix_bytes) {
  return double(matrix_bytes) + passes<T>(1, A.local().rows) + passes<T>(1, A.local().cols);
}

// Calls use(source) with the source of the rows of A x. Where they come from one kernel, that is the source.
// Otherwise they are computed into `scratch`.
template <class T, class Use>
void with_product_rows(const LinearMap<T>& A, const T* x, T* scratch, const Use& use) {
  const Matrix<T>* matrix = as_matrix(A);
  if (matrix && matrix->halo().empty()) {
    const Event event(A.device(), "MatMult", product_bytes(*matrix, matrix->product().bytes()));
    return static_cast<const MatrixProduct<T>&>(matrix->product()).local().with_rows(x, scratch, use);
  }
  A.apply(x, scratch);
  use(StoredRows<T>{A.local_rows(), scratch});
}

// Collective. Calls each(i, (A x)[i]) for every row. It may write scratch[i], but not x.
template <class T, class Each>
void for_each_product(const LinearMap<T>& A, const T* x, T* scratch, Each each) {
  with_product_rows(A, x, scratch, [&](const auto& source) { for_each_row(executor(A.device()), source, each); });
}

// Collective. r = b - A x
template <class T>
void subtract_product(const LinearMap<T>& A, const T* x, const T* b, T* r);

// As for_each_product, where `each` returns terms and `then` gets their sum, as for Executor::sum.
template <class Terms, class T, class Each, class Then>
void sum_product(const LinearMap<T>& A, const T* x, T* scratch, Each each, Then then) {
  with_product_rows(A, x, scratch,
                    [&](const auto& source) { sum_rows<Terms>(executor(A.device()), source, each, then); });
}

}  // namespace krait::detail::KRAIT_BACKEND
