#pragma once

#include <functional>
#include <krait/layout.hpp>
#include <krait/null_space.hpp>
#include <krait/vector.hpp>
#include <memory>
#include <optional>

namespace krait {

namespace detail {
template <class T>
class LinearOperator;
}

/// A linear map y = A x: a matrix, a preconditioner, or a function. Copies refer to the same map.
template <class T>
class Operator {
 public:
  /// Writes all of y. Every rank calls it together, so it may call what is collective, a Solver too. The vectors last
  /// for the call only. If it throws after its last collective call, on any rank, an Error is thrown on all.
  using Function = std::function<void(const Vector<T>& x, Vector<T>& y)>;

  /// Collective. A matrix-free operator. It keeps the function, so what that refers to must outlive it.
  Operator(const Layout& rows, const Layout& columns, Function function);
  Operator(const Layout& layout, Function function) : Operator(layout, layout, std::move(function)) {}

  /// Not collective.
  const Context& context() const { return row_layout().context(); }

  /// Not collective. The layouts of y and of x, and their sizes.
  const Layout& row_layout() const;
  const Layout& column_layout() const;
  Index rows() const { return row_layout().size(); }
  Index columns() const { return column_layout().size(); }

  /// Collective. Zero vectors that fit y (or a right-hand side) and x.
  Vector<T> left_vector() const { return Vector<T>(row_layout()); }
  Vector<T> right_vector() const { return Vector<T>(column_layout()); }

  /// Collective. y = A x, where y is another vector than x. Throws if they do not fit, or A is not assembled.
  void apply(const Vector<T>& x, Vector<T>& y) const;

  /// Collective. Declares what A maps to zero. A Solver then adds none of it to x; b must be consistent.
  void set_null_space(const NullSpace<T>& space);

  /// Collective. Keeps vectors that A maps nearly to zero, for preconditioners that ask for them.
  void set_near_null_space(const NullSpace<T>& space);

  /// Not collective. What was set, if anything.
  std::optional<NullSpace<T>> null_space() const;
  std::optional<NullSpace<T>> near_null_space() const;

 protected:
  explicit Operator(std::shared_ptr<detail::LinearOperator<detail::Value<T>>> impl) : impl_(std::move(impl)) {}

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::LinearOperator<detail::Value<T>>> impl_;
};

}  // namespace krait
