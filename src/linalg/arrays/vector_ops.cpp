#include "linalg/arrays/vector_ops.hpp"

#include <algorithm>

#include "exec/event_log.hpp"
#include "exec/hash.hpp"
#include "vector_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// Up to four vectors that one kernel handles together. Unused slots repeat the first vector.
template <class T>
struct Group {
  static constexpr int size = 4;
  int count;
  const T* vectors[size];
  T weights[size] = {};

  explicit Group(std::span<T* const> rest) : count(static_cast<int>(std::min<std::size_t>(size, rest.size()))) {
    for (int k = 0; k < size; ++k) vectors[k] = rest[k < count ? k : 0];
  }
};

template <class T>
class BackendVectorOps final : public VectorOps<T> {
 public:
  using R = Real<T>;

  void fill(Device& device, Array<T> v, T value) const override {
    const Event event(device, "VecSet", passes<T>(1, v.size));
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] = value; });
  }

  void assign(Device& device, Array<T> v, const T* x) const override {
    const Event event(device, "VecCopy", passes<T>(2, v.size));
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] = x[i]; });
  }

  void scale(Device& device, Array<T> v, T alpha) const override {
    const Event event(device, "VecScale", passes<T>(2, v.size));
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] *= alpha; });
  }

  void axpy(Device& device, Array<T> v, T alpha, const T* x) const override {
    const Event event(device, "VecAXPY", passes<T>(3, v.size));
    axpy_vector(executor(device), v.size, alpha, x, v.data);
  }

  void waxpy(Device& device, Array<T> v, T alpha, const T* x, const T* y) const override {
    const Event event(device, "VecWAXPY", passes<T>(3, v.size));
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] = alpha * x[i] + y[i]; });
  }

  void multi_axpy(Device& device, Array<T> v, std::span<const T> alphas, std::span<T* const> xs) const override {
    const Event event(device, "VecMAXPY", passes<T>(xs.size() + 2 * groups(xs.size()), v.size));
    for (std::size_t first = 0; first < xs.size(); first += Group<T>::size) {
      Group<T> group(xs.subspan(first));
      std::copy_n(alphas.begin() + first, group.count, group.weights);
      executor(device).for_each(
          v.size, KRAIT_LAMBDA(Local i) {
            T sum = v.data[i];
            for (int k = 0; k < Group<T>::size; ++k) {
              if (k < group.count) sum += group.weights[k] * group.vectors[k][i];
            }
            v.data[i] = sum;
          });
    }
  }

  void multiply(Device& device, Array<T> v, const T* x, const T* y) const override {
    const Event event(device, "VecPointwise", passes<T>(3, v.size));
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] = x[i] * y[i]; });
  }

  void divide(Device& device, Array<T> v, const T* x, const T* y) const override {
    const Event event(device, "VecPointwise", passes<T>(3, v.size));
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] = x[i] / y[i]; });
  }

  void conjugate(Device& device, Array<T> v, const T* x) const override {
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] = conj(x[i]); });
  }

  void gather(Device& device, Array<T> v, Insertion how, GatherView plan, const T* given,
              const T* received) const override {
    // A permutation, as of CSR rows into a rank's two blocks, has a loop of its own, which a CPU runs twice as fast.
    if (plan.places && !plan.starts && !plan.order && !received && how == Insertion::set) {
      const Offset* places = plan.places;
      return executor(device).for_each(
          v.size, KRAIT_LAMBDA(Local k) { v.data[k] = places[k] < 0 ? T{} : given[places[k]]; });
    }
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local k) {
          T sum{};
          if (const Offset u = plan.places ? plan.places[k] : k; u >= 0) {
            const Offset begin = plan.starts ? plan.starts[u] : u, end = plan.starts ? plan.starts[u + 1] : u + 1;
            for (Offset j = begin; j < end; ++j) {
              const Offset source = plan.order ? plan.order[j] : j;
              const T term = source < 0 ? T{} : source < plan.given ? given[source] : received[source - plan.given];
              sum = j == begin ? term : sum + term;  // A lone -0 keeps its sign.
            }
          }
          v.data[k] = how == Insertion::add ? v.data[k] + sum : sum;
        });
  }

  void remove_component(Device& device, Array<T> v, const T* q, T* coefficient) const override {
    const Event event(device, "NullSpaceRemove", passes<T>(5, v.size));
    Executor& exec = executor(device);
    exec.sum<T>(
        v.size, KRAIT_LAMBDA(Local i) { return conj(q[i]) * v.data[i]; }, KRAIT_LAMBDA(T dot) { *coefficient = dot; });
    exec.for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] -= *coefficient * q[i]; });
  }

  void inverse_root(Device& device, Array<T> v, const T* x) const override {
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) { v.data[i] = 1 / std::sqrt(abs(x[i])); });
  }

  void scramble_signs(Device& device, Array<T> v, Index first) const override {
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) {
          if (mix_bits(first + i + 1) % 2 == 1) v.data[i] = -v.data[i];
        });
  }

  T dot(Device& device, Array<T> v, const T* y) const override {
    const Event event(device, "VecDot", passes<T>(2, v.size));
    return reduce_vector<T>(
        executor(device), v.size, KRAIT_LAMBDA(Local i) { return conj(v.data[i]) * y[i]; });
  }

  void multi_dot(Device& device, Array<T> v, std::span<T* const> ys, std::span<T> dots) const override {
    const Event event(device, "VecMDot", passes<T>(ys.size() + groups(ys.size()), v.size));
    using Terms = Sums<T, Group<T>::size>;
    for (std::size_t first = 0; first < ys.size(); first += Group<T>::size) {
      const Group<T> group(ys.subspan(first));
      const auto sums = reduce_vector<Terms>(
          executor(device), v.size, KRAIT_LAMBDA(Local i) {
            Terms products;
            for (int k = 0; k < Group<T>::size; ++k) products.terms[k] = conj(v.data[i]) * group.vectors[k][i];
            return products;
          });
      std::copy_n(sums.terms, group.count, dots.begin() + first);
    }
  }

  T sum(Device& device, Array<T> v) const override {
    const Event event(device, "VecReduce", passes<T>(1, v.size));
    return reduce_vector<T>(
        executor(device), v.size, KRAIT_LAMBDA(Local i) { return v.data[i]; });
  }

  R sum_of_magnitudes(Device& device, Array<T> v) const override {
    const Event event(device, "VecNorm", passes<T>(1, v.size));
    return reduce_vector<R>(
        executor(device), v.size, KRAIT_LAMBDA(Local i) { return abs(v.data[i]); });
  }

  R sum_of_squares(Device& device, Array<T> v, R factor) const override {
    const Event event(device, "VecNorm", passes<T>(1, v.size));
    return reduce_vector<R>(
        executor(device), v.size, KRAIT_LAMBDA(Local i) { return abs2(factor * v.data[i]); });
  }

  Largest<R> largest_magnitude(Device& device, Array<T> v) const override {
    const Event event(device, "VecNorm", passes<T>(1, v.size));
    return reduce_vector<Largest<R>>(
        executor(device), v.size, KRAIT_LAMBDA(Local i) { return Largest<R>{abs(v.data[i])}; });
  }

  Largest<R> largest(Device& device, Array<T> v) const override {
    const Event event(device, "VecReduce", passes<T>(1, v.size));
    return reduce_vector<Largest<R>>(
        executor(device), v.size, KRAIT_LAMBDA(Local i) { return Largest<R>{real(v.data[i])}; });
  }

  Smallest<R> smallest(Device& device, Array<T> v) const override {
    const Event event(device, "VecReduce", passes<T>(1, v.size));
    return reduce_vector<Smallest<R>>(
        executor(device), v.size, KRAIT_LAMBDA(Local i) { return Smallest<R>{real(v.data[i])}; });
  }

  Local first_not_finite(Device& device, Array<T> v) const override {
    const auto first = executor(device).template reduce<Smallest<Local>>(
        v.size, KRAIT_LAMBDA(Local i) { return Smallest<Local>{is_finite(v.data[i]) ? v.size : i}; });
    return std::min(first.value, v.size);
  }

  std::uint64_t checksum(Device& device, Array<T> v) const override {
    return executor(device).template reduce<std::uint64_t>(
        v.size, KRAIT_LAMBDA(Local i) { return checksum_term(i, v.data[i]); });
  }

 private:
  static std::size_t groups(std::size_t vectors) { return (vectors + Group<T>::size - 1) / Group<T>::size; }
};

}  // namespace

KRAIT_FOR_EACH_SCALAR(KRAIT_PROVIDE_TABLE_FOR, VectorOps, BackendVectorOps)

}  // namespace krait::detail::KRAIT_BACKEND
