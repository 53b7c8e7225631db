#pragma once

#include <krait/layout.hpp>
#include <krait/vector.hpp>
#include <memory>

namespace krait {

namespace detail {
template <class T>
class LinearMap;
}

/// A linear map y = A x: a matrix or a preconditioner. Copies refer to the same map.
template <class T>
class Operator {
 public:
  const Context& context() const { return row_layout().context(); }

  /// The layouts of y and of x.
  const Layout& row_layout() const;
  const Layout& column_layout() const;

  Index rows() const { return row_layout().size(); }
  Index columns() const { return column_layout().size(); }

  /// Collective. Zero vectors that fit y (or a right-hand side) and x.
  Vector<T> left_vector() const { return Vector<T>(row_layout()); }
  Vector<T> right_vector() const { return Vector<T>(column_layout()); }

  /// Collective. y = A x, where y is another vector than x.
  void apply(const Vector<T>& x, Vector<T>& y) const;

 protected:
  explicit Operator(std::shared_ptr<detail::LinearMap<detail::Value<T>>> impl) : impl_(std::move(impl)) {}

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::LinearMap<detail::Value<T>>> impl_;
};

}  // namespace krait
