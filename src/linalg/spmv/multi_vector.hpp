// Several vectors side by side, so that one pass over a matrix serves them all. Entry i of the vector in lane k stands
// at i * multi_width + k of a *wide* vector, and a wide map does to each lane what its narrow one does to a vector.
#pragma once

#include <memory>

#include "exec/backends.hpp"
#include "linalg/operator/linear_operator.hpp"

namespace krait::detail {

constexpr int multi_width = 8;

// Null in an idle lane.
template <class T>
struct Columns {
  T* in[multi_width] = {};
};

template <class T>
class MultiVectorOps {
 public:
  virtual ~MultiVectorOps() = default;

  // For vectors of n entries. An idle lane gets zeros, and gives nothing.
  virtual void interleave(Device& device, Local n, Columns<const T> from, T* to) const = 0;
  virtual void separate(Device& device, Local n, const T* from, Columns<T> to) const = 0;

  // Collective, for any prepared map. The result serves while that lives and does not change.
  virtual std::shared_ptr<LinearOperator<T>> wide(const LinearOperator<T>& map) const = 0;
};

template <class T>
const MultiVectorOps<T>& multi_vector_ops(const Device& device) {
  return table<MultiVectorOps<T>>(device.backend());
}

// Both are collective.
template <class T>
std::shared_ptr<LinearOperator<T>> wide(const LinearOperator<T>& map) {
  return multi_vector_ops<T>(map.device()).wide(map);
}

inline Layout wide(const Layout& layout) {
  return Layout::from_local_size(layout.context(), layout.local_size() * multi_width);
}

}  // namespace krait::detail
