#pragma once

#include <functional>
#include <krait/layout.hpp>
#include <krait/types.hpp>
#include <memory>
#include <span>
#include <vector>

namespace krait {

namespace detail {
template <class T>
struct VectorData;
}

enum class VectorNorm { one, two, max };

/// A distributed vector in the back end's memory. It owns its entries: it moves, and clone() copies it.
///
/// The vectors of one call must have equal layouts, and may be the same vector.
template <class T>
class Vector {
 public:
  using List = std::vector<std::reference_wrapper<const Vector>>;

  /// Collective. All zeros.
  explicit Vector(const Layout& layout);

  /// Collective. Copies this rank's entries from the host.
  Vector(const Layout& layout, std::span<const T> local_values);

  Vector(Vector&& other) noexcept;
  Vector& operator=(Vector&& other) noexcept;
  ~Vector();

  /// Collective.
  Vector clone() const;

  const Layout& layout() const;
  Index size() const { return layout().size(); }

  /// Not collective. A host copy of this rank's entries.
  std::vector<T> local_values() const;

  /// Collective. Copies this rank's entries from the host.
  void set_local_values(std::span<const T> local_values);

  // These change this rank's entries only, and send no messages. Below, v is this vector.
  void fill(T value);                                             ///< v = value
  void copy_from(const Vector& x);                                ///< v = x
  void scale(T alpha);                                            ///< v = alpha v
  void axpy(T alpha, const Vector& x);                            ///< v = v + alpha x
  void aypx(T alpha, const Vector& x);                            ///< v = x + alpha v
  void waxpy(T alpha, const Vector& x, const Vector& y);          ///< v = alpha x + y
  void multi_axpy(const std::vector<T>& alphas, const List& xs);  ///< v = v + sum of alphas[k] xs[k]
  void pointwise_multiply(const Vector& x, const Vector& y);      ///< v[i] = x[i] y[i]
  void pointwise_divide(const Vector& x, const Vector& y);        ///< v[i] = x[i] / y[i]

  // These are collective, and give every rank the same result. A NaN entry gives NaN.
  T dot(const Vector& y) const;                           ///< sum of conj(v[i]) y[i]
  std::vector<T> multi_dot(const List& ys) const;         ///< dot(ys[k]) for each k, in one message
  Real<T> norm(VectorNorm type = VectorNorm::two) const;  ///< No square overflows or underflows.
  T sum() const;
  Real<T> min() const;  ///< Of the real parts; +infinity if there are no entries.
  Real<T> max() const;  ///< Of the real parts; -infinity if there are no entries.

 private:
  friend struct detail::Access;

  std::unique_ptr<detail::VectorData<detail::Value<T>>> impl_;
};

}  // namespace krait
