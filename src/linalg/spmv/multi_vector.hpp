// A multi-vector holds several vectors as its columns, so that one pass over a matrix serves them all. Entry i of
// column k stands at i * multi_width + k.
#pragma once

#include <memory>

#include "exec/backends.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

constexpr int multi_width = 8;

// The columns as separate arrays. An idle one is null.
template <class T>
struct Columns {
  T* in[multi_width] = {};
};

template <class T>
class MultiVectorOps {
 public:
  virtual ~MultiVectorOps() = default;

  // For vectors of n entries. interleave() fills null columns with zeros, and separate() skips them.
  virtual void interleave(Device& device, Local n, Columns<const T> from, T* to) const = 0;
  virtual void separate(Device& device, Local n, const T* from, Columns<T> to) const = 0;

  // Collective. Wraps a prepared matrix as a multi-vector operator, valid until the matrix changes or is destroyed.
  virtual std::shared_ptr<LinearOperator<T>> multiplier(const Matrix<T>& A) const = 0;
};

template <class T>
const MultiVectorOps<T>& multi_vector_ops(const Device& device) {
  return table<MultiVectorOps<T>>(device.backend());
}

// Collective.
inline Layout multi_layout(const Layout& layout) {
  return Layout::from_local_size(layout.context(), layout.local_size() * multi_width);
}

}  // namespace krait::detail
