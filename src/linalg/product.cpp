#include "linalg/product.hpp"

#include "exec/scalar_list.hpp"
#include "kernels/survey.hpp"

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
void gather(Executor& exec, const Buffer<Local>& indices, const T* from, T* to) {
  const Local* index = indices.data();
  exec.for_each(
      static_cast<Local>(indices.size()), KRAIT_LAMBDA(Local k) { to[k] = from[index[k]]; });
}

}  // namespace

template <class T>
MatrixProduct<T>::MatrixProduct(const Matrix<T>& A, Format format)
    : exec_(executor(A.device())),
      A_(A),
      local_(exec_, A.blocks().local.view(), A.structure(), format),
      outgoing_(exec_, A.halo().sent().size(), "a halo", Memory::staging),
      incoming_(exec_, A.halo().ghosts().size(), "a halo", Memory::staging),
      ghosts_(exec_, A.halo().ghosts().size(), "a halo"),
      remote_scratch_(exec_, A.blocks().remote.rows, "a halo") {
  outgoing_.zero();  // It is sent even when a closed gate has kept it from being filled.
  const CsrView<T> remote = A.blocks().remote.view();
  if (remote.rows > 0) remote_.emplace(exec_, remote, survey(exec_, remote), format);
}

template <class T>
template <class WithRows>
void MatrixProduct<T>::multiply_blocks(const T* x, T* y, const WithRows& with_rows) const {
  const Halo& halo = A_.halo();
  if (!halo.empty()) {
    gather(exec_, halo.sent(), x, outgoing_.data());
    exec_.wait();
    halo.start(outgoing_.data(), incoming_.data());
  }
  with_rows(local_, x, y, [&](const auto& source) { deposit(exec_, source, Deposit<T>{y}); });  // As messages travel.
  if (!halo.empty()) halo.finish();
  if (!remote_) return;
  exec_.copy(ghosts_.data(), incoming_.data(), ghosts_.bytes());
  const Deposit<T> add{y, A_.blocks().boundary_rows.data()};
  with_rows(*remote_, ghosts_.data(), remote_scratch_.data(), [&](const auto& source) { deposit(exec_, source, add); });
}

template <class T>
void MatrixProduct<T>::multiply(const T* x, T* y) const {
  multiply_blocks(x, y, [](const LocalProduct<T>& block, const auto&... rest) { block.with_rows(rest...); });
}

template <class T>
void MatrixProduct<T>::multiply_from_csr(const T* x, T* y) const {
  multiply_blocks(x, y, [](const LocalProduct<T>& block, const auto&... rest) { block.with_csr_rows(rest...); });
}

#define KRAIT_INSTANTIATE(T) template class MatrixProduct<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
