// Products with an operator, fused with the work that consumes them. For portable sources.
#pragma once

#include "exec/event_log.hpp"
#include "kernels/local_spmv.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
class DistributedSpmv final : public Spmv<T> {
 public:
  DistributedSpmv(const Matrix<T>& A, Format format);

  bool refresh() override { return local_.refresh(exec_); }
  bool is_mirrored() const override { return local_.is_mirrored(); }
  void multiply(const T* x, T* y) const override;
  void multiply_from_csr(const T* x, T* y) const override;
  std::string format() const override { return local_.name(); }
  std::size_t bytes() const override { return local_.bytes() + (A_.remote().rows > 0 ? A_.remote().bytes() : 0); }

  const LocalSpmv<T>& local() const { return local_; }
  const WaitingRows<T>& boundary() const { return boundary_; }

 private:
  template <class WithRows>
  void multiply_blocks(const T* x, T* y, const WithRows& with_rows) const;

  Executor& exec_;
  const Matrix<T>& A_;
  LocalSpmv<T> local_;
  WaitingRows<T> boundary_;
};

// The bytes of the matrix, and of x and y.
template <class T>
double product_bytes(const Matrix<T>& A, std::size_t matrix_bytes) {
  return double(matrix_bytes) + passes<T>(1, A.local().rows) + passes<T>(1, A.local().cols);
}

// Adds the remote block's part to a boundary row's local part, and passes the sum to `each`.
template <class T, class Each>
struct Completion {
  const Local* rows;
  const T* local_parts;
  Each each;

  KRAIT_KERNEL_INLINE auto operator()(Local at, T remote_part) const {
    const Local row = rows[at];
    return each(row, local_parts[row] + remote_part);
  }
};

// Passes the rows of A x to `each` in two kernels. ready(source, waiting) overlaps the halo exchange, and leaves the
// boundary rows' local parts in `scratch`. If there is a halo, rest(source, each) then completes those rows.
template <class T, class Each, class Ready, class Rest>
void with_product_rows(const LinearOperator<T>& A, const T* x, T* scratch, const Each& each, const Ready& ready,
                       const Rest& rest) {
  const Matrix<T>* matrix = as_matrix(A);
  if (!matrix) {
    A.apply(x, scratch);
    return ready(StoredRows<T>{A.local_rows(), scratch}, Waiting<T>{});
  }
  const auto& product = static_cast<const DistributedSpmv<T>&>(matrix->spmv());
  const Event event(A.device(), "MatMult", product_bytes(*matrix, product.bytes()));
  const Exchange& halo = matrix->halo();
  halo.start(x);
  product.local().with_rows(x, scratch, [&](const auto& source) { ready(source, product.boundary().into(scratch)); });
  if (halo.empty()) return;
  rest(csr_rows(matrix->remote(), halo.finish<T>()),
       Completion<T, Each>{matrix->pattern().boundary_rows.data(), scratch, each});
}

// If not, for_each_product() may be given none.
template <class T>
bool product_needs_scratch(const LinearOperator<T>& A) {
  const Matrix<T>* matrix = as_matrix(A);
  return !matrix || !matrix->halo().empty() ||
         static_cast<const DistributedSpmv<T>&>(matrix->spmv()).local().needs_scratch();
}

// Collective. Calls each(i, (A x)[i]) for every row. It may write scratch[i], but not x.
template <class T, class Each>
void for_each_product(const LinearOperator<T>& A, const T* x, T* scratch, Each each) {
  Executor& exec = executor(A.device());
  with_product_rows(
      A, x, scratch, each,
      [&](const auto& source, Waiting<T> waiting) { for_each_ready_row(exec, source, waiting, each); },
      [&](const auto& source, const auto& complete) { for_each_row(exec, source, complete); });
}

// Collective. r = b - A x
template <class T>
void subtract_product(const LinearOperator<T>& A, const T* x, const T* b, T* r);

// As for_each_product, where `each` returns terms and `then` gets their sum, as for Executor::sum.
template <class Terms, class T, class Each, class Then>
void sum_product(const LinearOperator<T>& A, const T* x, T* scratch, Each each, Then then) {
  Executor& exec = executor(A.device());
  Terms* carry = as_matrix(A) && !as_matrix(A)->halo().empty() ? exec.carry<Terms>() : nullptr;
  with_product_rows(
      A, x, scratch, each,
      [&](const auto& source, Waiting<T> waiting) {
        sum_ready_rows<Terms>(exec, source, waiting, each, then, {.to = carry});
      },
      [&](const auto& source, const auto& complete) {
        sum_rows<Terms>(exec, source, complete, then, {.from = carry});
      });
}

}  // namespace krait::detail::KRAIT_BACKEND
