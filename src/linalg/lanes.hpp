// Several vectors side by side, so that one pass over a matrix serves them all. Entry i of the vector in lane k stands
// at i * lanes + k of a *wide* vector, and a wide map does to each lane what its narrow one does to a vector.
#pragma once

#include <memory>

#include "exec/backends.hpp"
#include "linalg/linear_map.hpp"

namespace krait::detail {

constexpr int lanes = 8;

// Null in an idle lane.
template <class T>
struct LaneVectors {
  T* in[lanes] = {};
};

template <class T>
class LaneOps {
 public:
  virtual ~LaneOps() = default;

  // For vectors of n entries. An idle lane gets zeros, and gives nothing.
  virtual void interleave(Device& device, Local n, LaneVectors<const T> from, T* to) const = 0;
  virtual void separate(Device& device, Local n, const T* from, LaneVectors<T> to) const = 0;

  // Collective, for any prepared map. The result serves while that lives and does not change.
  virtual std::shared_ptr<LinearMap<T>> wide(const LinearMap<T>& map) const = 0;
};

template <class T>
const LaneOps<T>& lane_ops(const Device& device) {
  return table<LaneOps<T>>(device.backend());
}

// Both are collective.
template <class T>
std::shared_ptr<LinearMap<T>> wide(const LinearMap<T>& map) {
  return lane_ops<T>(map.device()).wide(map);
}

inline Layout wide(const Layout& layout) {
  return Layout::from_local_size(layout.context(), layout.local_size() * lanes);
}

}  // namespace krait::detail
