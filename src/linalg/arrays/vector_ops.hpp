#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "exec/backends.hpp"
#include "exec/buffer.hpp"
#include "exec/scalar.hpp"
#include "exec/terms.hpp"

namespace krait::detail {

// An array in back-end memory. Its entries cannot be read on the host.
template <class T>
struct Array {
  T* data;
  Local size;
};

template <class T>
Array<T> array_of(const Buffer<T>& buffer) {
  return {buffer.data(), checked_count(std::ssize(buffer), "entries of an array")};
}

enum class Insertion { set, add };

// Entry k of the result is the sum of the sources order[j] for starts[u] <= j < starts[u + 1], where u = places[k]. A
// null list means the identity, and a negative place or source means zero. Sources below `given` are this rank's own
// values; the rest are received ones.
struct GatherView {
  const Offset* places = nullptr;
  const Offset* starts = nullptr;
  const Offset* order = nullptr;
  Offset given = most_local_items;
};

// A back end's kernels on one rank's part of a vector. Except in gather(), every array has the length of v.
template <class T>
class VectorOps {
 public:
  using R = Real<T>;

  virtual ~VectorOps() = default;

  virtual void fill(Device& device, Array<T> v, T value) const = 0;
  virtual void assign(Device& device, Array<T> v, const T* x) const = 0;  // Unlike a copy, skipped by a closed gate.
  virtual void scale(Device& device, Array<T> v, T alpha) const = 0;
  virtual void axpy(Device& device, Array<T> v, T alpha, const T* x) const = 0;
  virtual void waxpy(Device& device, Array<T> v, T alpha, const T* x, const T* y) const = 0;
  virtual void multi_axpy(Device& device, Array<T> v, std::span<const T> alphas, std::span<T* const> xs) const = 0;
  virtual void multiply(Device& device, Array<T> v, const T* x, const T* y) const = 0;
  virtual void divide(Device& device, Array<T> v, const T* x, const T* y) const = 0;
  virtual void inverse_root(Device& device, Array<T> v, const T* x) const = 0;  // v = 1 / sqrt |x|
  virtual void conjugate(Device& device, Array<T> v, const T* x) const = 0;

  // Like axpy(), but a GPU need not load cuBLAS for it.
  void add_to(Device& device, Array<T> v, T alpha, const T* x) const { waxpy(device, v, alpha, x, v.data); }

  virtual void gather(Device& device, Array<T> v, Insertion how, GatherView plan, const T* given,
                      const T* received) const = 0;

  // Collective, and allowed in a recorded loop. v -= (q.v) q, with `coefficient` as scratch in back-end memory.
  virtual void remove_component(Device& device, Array<T> v, const T* q, T* coefficient) const = 0;

  // Negates a pseudo-random half of the entries, chosen by hashing the global row; v starts at row `first`.
  virtual void scramble_signs(Device& device, Array<T> v, Index first) const = 0;

  virtual T dot(Device& device, Array<T> v, const T* y) const = 0;
  virtual void multi_dot(Device& device, Array<T> v, std::span<T* const> ys, std::span<T> dots) const = 0;
  virtual T sum(Device& device, Array<T> v) const = 0;
  virtual R sum_of_magnitudes(Device& device, Array<T> v) const = 0;
  virtual R sum_of_squares(Device& device, Array<T> v, R factor) const = 0;  // Of factor * v.
  virtual Largest<R> largest_magnitude(Device& device, Array<T> v) const = 0;
  virtual Largest<R> largest(Device& device, Array<T> v) const = 0;
  virtual Smallest<R> smallest(Device& device, Array<T> v) const = 0;
  virtual Local first_not_finite(Device& device, Array<T> v) const = 0;  // v.size if there is none.
  virtual std::uint64_t checksum(Device& device, Array<T> v) const = 0;
};

template <class T>
const VectorOps<T>& vector_ops(const Device& device) {
  return table<VectorOps<T>>(device.backend());
}

// These are collective.
template <class T>
T global_sum(const Device& device, T local) {
  device.comm().sum(as_reals(&local));
  return local;
}

template <class T>
Real<T> max_norm(Device& device, std::initializer_list<Array<T>> parts) {
  Largest<Real<T>> largest{0};
  for (const Array<T> part : parts) largest += vector_ops<T>(device).largest_magnitude(device, part);
  return device.comm().allreduce(largest).value;
}

template <class T>
Real<T> two_norm(Device& device, std::initializer_list<Array<T>> parts) {
  const auto squares = [&](Real<T> factor) {
    Real<T> local = 0;
    for (const Array<T> part : parts) local += vector_ops<T>(device).sum_of_squares(device, part, factor);
    return global_sum(device, local);
  };
  const Real<T> plain = squares(1);
  if (plain >= least_safe_square<T> && is_finite(plain)) return std::sqrt(plain);
  const Real<T> unit = power_of_two_near(max_norm(device, parts));
  return unit * std::sqrt(squares(1 / unit));
}

}  // namespace krait::detail
