// Gives a krait_array its type back. These throw on one rank, unless they are marked collective.
#pragma once

#include <complex>
#include <krait/build.hpp>
#include <krait/vector.hpp>
#include <span>
#include <vector>

#include "bindings/c/status.hpp"

namespace krait::detail {

const char* name_of(krait_type type);

template <class T>
constexpr krait_type type_of = std::is_floating_point_v<T>
                                   ? (std::is_same_v<T, float> ? KRAIT_FLOAT : KRAIT_DOUBLE)
                                   : (std::is_same_v<Real<T>, float> ? KRAIT_COMPLEX_FLOAT : KRAIT_COMPLEX_DOUBLE);

// Calls work(T{}) for the scalar type.
template <class Work>
void with_scalar(krait_type type, const Work& work) {
  const auto run = [&]<class T>(T zero) {
    if constexpr (has_scalar<T>) {
      work(zero);
    } else {
      fail("this Krait was built without {}", name_of(type));
    }
  };
  switch (type) {
    case KRAIT_FLOAT: return run(float{});
    case KRAIT_DOUBLE: return run(double{});
    case KRAIT_COMPLEX_FLOAT: return run(std::complex<float>{});
    case KRAIT_COMPLEX_DOUBLE: return run(std::complex<double>{});
    default: fail("the scalar type is {}", name_of(type));
  }
}

MemorySpace space_of(krait_memory_space space);

// The one space of all that are not empty.
MemorySpace common_space(std::initializer_list<krait_array> arrays);

void require_on_host(const krait_array& array, const char* what);
void require_values(const krait_array& array, krait_type type, const char* what);
void require_vector(const krait_array& array, krait_type type, const Layout& layout, const char* what);

IndexSpan indices_of(const krait_array& array, const char* what);

// For the calls that have no index base. Those below the base become negative.
void count_from_zero(const krait_array& array, const char* what, int base, Index end, std::vector<Index>& indices);

// Collective.
void require_same(const Context& context, int number, const char* what);

template <class T>
std::span<const T> values_of(const krait_array& array) {
  require_values(array, type_of<T>, "the array of values");
  return {static_cast<const T*>(array.data), static_cast<std::size_t>(array.size)};
}

// Collective.
template <class T>
Vector<T> vector_on(const krait_array& array, const Layout& layout, const char* what) {
  layout.context().agree([&] { require_vector(array, type_of<T>, layout, what); });
  return Vector<T>::borrow(layout, static_cast<T*>(array.data), space_of(array.space));
}

// Collective.
template <class T>
std::vector<Vector<T>> vectors_on(int count, const krait_array* arrays, const Layout& layout, const char* what) {
  require_same(layout.context(), count, "count");
  layout.context().agree([&] {
    if (count < 0) fail("the count is negative, {}", count);
    if (count > 0) not_null(arrays, what);
  });
  std::vector<Vector<T>> vectors;
  vectors.reserve(count);
  for (const krait_array& array : std::span(arrays, count)) vectors.push_back(vector_on<T>(array, layout, what));
  return vectors;
}

}  // namespace krait::detail
