#pragma once

#include "exec/backends.hpp"
#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

// Unknowns whose values are prescribed.
template <class T>
struct Dirichlet {
  Ghosted<T> marks;  // Nonzero for those unknowns.
  T diagonal;
  bool zeroes_columns;  // Ghost values are read only if this is set.
  Ghosted<T> x = {};
  T* b = nullptr;  // If it is null, x is not read.
};

// A back end's kernels that change a matrix's values. None is collective, and the pattern must have the entries needed.
template <class T>
class EditOps {
 public:
  virtual ~EditOps() = default;

  // A += alpha B, or for Insertion::set, overwrites those entries of A with alpha B.
  virtual void merge(Device& device, const MatrixView<T>& A, T alpha, const MatrixView<T>& B, Insertion how) const = 0;

  virtual void shift(Device& device, const MatrixView<T>& A, T alpha) const = 0;
  virtual void scale_rows(Device& device, const MatrixView<T>& A, const T* factors) const = 0;
  virtual void scale_columns(Device& device, const MatrixView<T>& A, Ghosted<T> factors) const = 0;

  virtual void mark(Device& device, Array<const Local> rows, T* marks) const = 0;
  virtual void impose(Device& device, const MatrixView<T>& A, const Dirichlet<T>& condition) const = 0;
};

template <class T>
const EditOps<T>& edit_ops(const Device& device) {
  return table<EditOps<T>>(device.backend());
}

}  // namespace krait::detail
