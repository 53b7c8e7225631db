#pragma once

#include <krait/vector.hpp>
#include <memory>
#include <vector>

namespace krait {

/// An orthonormal basis of vectors that an operator maps to zero, or nearly. Copies refer to the same basis.
template <class T>
class NullSpace {
 public:
  /// Collective. The span of the vectors, which are copied. Throws if there is none, or they are dependent.
  explicit NullSpace(const typename Vector<T>::List& vectors);

  /// Collective. The constant vectors, as of a pure Neumann problem.
  static NullSpace constant(const Layout& layout);

  /// Collective. The translations and rotations of a body in 1, 2 or 3 dimensions. Each node's coordinates stand
  /// together on one rank, where its displacements stand in a solution.
  static NullSpace rigid_body_modes(const Vector<T>& coordinates, int dimensions);

  /// Not collective.
  const std::vector<Vector<T>>& basis() const;

  /// Collective. Takes away v's part in this space. To make b consistent, use the null space of A's conjugate
  /// transpose, which for a Hermitian A is its own.
  void remove_from(Vector<T>& v) const;

 private:
  friend struct detail::Access;
  explicit NullSpace(std::shared_ptr<const std::vector<Vector<T>>> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const std::vector<Vector<T>>> impl_;
};

}  // namespace krait
