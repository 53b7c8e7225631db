#include "linalg/spmv/spmv.hpp"

#include "kernels/survey.hpp"
#include "kernels/tiles.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// y[rows[k]] += value, or with no rows, y[k] = value. One type for both halves the kernels to compile.
template <class T>
struct Deposit {
  T* y;
  const Local* rows = nullptr;

  KRAIT_KERNEL_INLINE void operator()(Local k, T value) const {
    if (rows) {
      y[rows[k]] += value;
    } else {
      y[k] = value;
    }
  }
};

template <class T, class Source>
void deposit(Executor& exec, const Source& source, Deposit<T> to) {
  for_each_row(exec, source, to);
}

template <class T>
void deposit(Executor& exec, const StoredRows<T>& source, Deposit<T> to) {
  if (source.values != to.y) for_each_row(exec, source, to);
}

template <class T>
LocalSpmv<T> local_spmv(Executor& exec, const Matrix<T>& matrix, Format format) {
  const CsrView<T> A = matrix.local();
  Structure structure = reads_csr(format) ? Structure{} : survey(exec, A);
  structure.sliced_columns = &matrix.pattern().sliced_columns;
  if (format == Format::blocks || format == Format::automatic) {
    if (auto columns = tile_columns(exec, A, tile_size))
      structure.tile_columns = std::make_shared<Buffer<Local>>(std::move(*columns));
  }
  return {exec, A, structure, format == Format::blocks && !structure.tile_columns ? Format::teams : format};
}

}  // namespace

template <class T>
DistributedSpmv<T>::DistributedSpmv(const Matrix<T>& A, Format format)
    : exec_(executor(A.device())),
      A_(A),
      local_(local_spmv(exec_, A, format)),
      boundary_(exec_, A.local_rows(), A.pattern().on_host.boundary_rows) {
  A.halo().reserve(sizeof(T));
}

template <class T>
template <class WithRows>
void DistributedSpmv<T>::multiply_blocks(const T* x, T* y, const WithRows& with_rows) const {
  const Exchange& halo = A_.halo();
  halo.start(x);
  with_rows(local_, x, y, [&](const auto& source) { deposit(exec_, source, Deposit<T>{y}); });  // As messages travel.
  const T* ghosts = halo.finish<T>();
  if (A_.remote().rows > 0)
    deposit(exec_, csr_rows(A_.remote(), ghosts), Deposit<T>{y, A_.pattern().boundary_rows.data()});
}

template <class T>
void DistributedSpmv<T>::multiply(const T* x, T* y) const {
  const Event event(exec_, "MatMult", product_bytes(A_, bytes()));
  multiply_blocks(x, y, [](const LocalSpmv<T>& block, const auto&... rest) { block.with_rows(rest...); });
}

template <class T>
void DistributedSpmv<T>::multiply_from_csr(const T* x, T* y) const {
  const Event event(exec_, "MatMultCSR", product_bytes(A_, A_.local().bytes() + A_.remote().bytes()));
  multiply_blocks(x, y, [](const LocalSpmv<T>& block, const auto&... rest) { block.with_csr_rows(rest...); });
}

template <class T>
void subtract_product(const LinearOperator<T>& A, const T* x, const T* b, T* r) {
  note_bytes(A.device(), passes<T>(1, A.local_rows()));
  for_each_product(
      A, x, r, KRAIT_LAMBDA(Local i, T Ax) { r[i] = b[i] - Ax; });
}

KRAIT_INSTANTIATE_CLASS(DistributedSpmv)
KRAIT_INSTANTIATE_FUNCTION(subtract_product)

}  // namespace krait::detail::KRAIT_BACKEND
