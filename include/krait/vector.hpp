#pragma once

#include <functional>
#include <initializer_list>
#include <krait/indices.hpp>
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

/// The sum of the entries' magnitudes, the Euclidean length, and the largest magnitude.
enum class VectorNorm { one, two, infinity };

/// A span over one rank's entries of a Vector, on the host, for as long as the view lives.
template <class Entry>
class HostView : public std::span<Entry> {
 public:
  HostView(const HostView&) = delete;
  HostView& operator=(const HostView&) = delete;

 private:
  friend struct detail::Access;
  HostView(std::span<Entry> entries, std::shared_ptr<void> impl) : std::span<Entry>(entries), impl_(std::move(impl)) {}

  std::shared_ptr<void> impl_;
};

/// A distributed vector in the back end's memory. It moves, and clone() copies it.
///
/// The vectors of one call must have equal layouts, or it throws. They may be the same vector.
template <class T>
class Vector {
 public:
  /// Several vectors, as in {x, y}. It owns none of them.
  using List = std::vector<std::reference_wrapper<const Vector>>;

  /// Collective. All zeros.
  explicit Vector(const Layout& layout);

  /// Collective. Copies this rank's entries from the host.
  Vector(const Layout& layout, std::span<const T> local_values);

  /// Collective. Works on the caller's array of this rank's entries, which must outlive the Vector. Nothing is copied,
  /// except that a GPU fetches a host array for each operation, and writes it back before that returns. A complex
  /// device array must be aligned to the size of an entry.
  static Vector borrow(const Layout& layout, T* local_values, MemorySpace space = MemorySpace::host);

  Vector(Vector&& other) noexcept = default;
  Vector& operator=(Vector&& other) noexcept = default;

  /// Collective. A copy, which owns its entries.
  Vector clone() const;

  /// Not collective. The size counts the entries of all ranks.
  const Layout& layout() const;
  Index size() const { return layout().size(); }

  /// Not collective. This rank's entries in the back end's memory: on a GPU, a device pointer, for work on the
  /// Context's stream. There, it throws for a Vector that borrows a host array.
  const T* data() const;
  T* data() { return const_cast<T*>(static_cast<const Vector&>(*this).data()); }

  /// Not collective. On a GPU a view is a copy, which goes back when a writing view ends. Until then, any other use
  /// of the Vector throws.
  HostView<const T> read_on_host() const;
  HostView<T> write_on_host();

  /// Not collective. A host copy of this rank's entries.
  std::vector<T> local_values() const;

  /// Collective. Copies this rank's entries from the host.
  void set_local_values(std::span<const T> local_values);

  /// Not collective. Notes values for assemble(), which also reports any fault in them. The indices are global, may be
  /// any rank's, and are ignored if negative. set and add cannot share an assembly.
  void set(IndexSpan indices, std::span<const T> values);
  void add(IndexSpan indices, std::span<const T> values);
  void set(IndexSpan indices, std::initializer_list<T> values) { set(indices, std::span(values)); }
  void add(IndexSpan indices, std::initializer_list<T> values) { add(indices, std::span(values)); }
  void set(Index index, T value) { set(IndexSpan(&index, 1), std::span(&value, 1)); }
  void add(Index index, T value) { add(IndexSpan(&index, 1), std::span(&value, 1)); }

  /// Collective. Puts the noted values into the vector. After a fault, they are dropped.
  void assemble();

  /// Collective. out[k] = v[map(k)], or 0 where the map has no row: this rank's entries and its ghosts, by a halo
  /// exchange. Device memory is written on the Context's stream.
  void gather(const IndexMap& map, std::span<T> out, MemorySpace space = MemorySpace::host) const;

  /// Collective. The same for once: each rank gets the entries that it names.
  std::vector<T> gather(IndexSpan indices) const;

  /// Not collective. These change this rank's entries only. Below, v is this vector.
  void fill(T value);                                             ///< v = value
  void copy_from(const Vector& x);                                ///< v = x
  void scale(T alpha);                                            ///< v = alpha v
  void axpy(T alpha, const Vector& x);                            ///< v = v + alpha x
  void aypx(T alpha, const Vector& x);                            ///< v = x + alpha v
  void waxpy(T alpha, const Vector& x, const Vector& y);          ///< v = alpha x + y
  void multi_axpy(const std::vector<T>& alphas, const List& xs);  ///< v = v + sum of alphas[k] xs[k]
  void pointwise_multiply(const Vector& x, const Vector& y);      ///< v[i] = x[i] y[i]
  void pointwise_divide(const Vector& x, const Vector& y);        ///< v[i] = x[i] / y[i]

  /// Collective. These give every rank the same result. A NaN entry gives NaN.
  T dot(const Vector& y) const;                           ///< sum of conj(v[i]) y[i]
  std::vector<T> multi_dot(const List& ys) const;         ///< dot(ys[k]) for each k, in one message
  Real<T> norm(VectorNorm type = VectorNorm::two) const;  ///< No square overflows or underflows.
  T sum() const;                                          ///< Of all entries.
  Real<T> min() const;                                    ///< Of the real parts; +infinity if there are no entries.
  Real<T> max() const;                                    ///< Of the real parts; -infinity if there are no entries.

 private:
  friend struct detail::Access;
  explicit Vector(std::shared_ptr<detail::VectorData<detail::Value<T>>> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<detail::VectorData<detail::Value<T>>> impl_;
};

}  // namespace krait
