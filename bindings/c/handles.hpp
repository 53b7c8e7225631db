// What the C interface's handles hold.
#pragma once

#include <any>
#include <exception>
#include <krait/csr_matrix.hpp>
#include <vector>

#include "bindings/c/arrays.hpp"
#include "exec/turns.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct krait_context {
  krait::Context context;
};

struct krait_matrix {
  krait_shape shape;
  std::any map;  // A CsrMatrix of the shape's scalar, or if it is matrix-free, an Operator.

  std::exception_ptr block_fault = nullptr;           // The first since the last assembly.
  std::vector<krait::Index> rows = {}, columns = {};  // Of the call at hand, counted from 0.
};
// NOLINTEND(readability-identifier-naming)

namespace krait::detail {

inline const Context& context_of(const krait_context* handle) { return not_null(handle, "the context")->context; }

template <class T>
const Operator<T>& operator_of(const krait_matrix* handle) {
  if (not_null(handle, "the matrix")->shape.scalar != type_of<T>) {
    fail("the matrices' types differ: {} and {}", name_of(handle->shape.scalar), name_of(type_of<T>));
  }
  if (const auto* matrix = std::any_cast<CsrMatrix<T>>(&handle->map)) return *matrix;
  return std::any_cast<const Operator<T>&>(handle->map);
}

// A C function's body: work(Operator<T>).
template <class Work>
krait_status with_operator(const char* call, const krait_matrix* handle, const Work& work) {
  return guard(call, [&] {
    with_scalar(not_null(handle, "the matrix")->shape.scalar, [&]<class T>(T) {
      const Operator<T>& map = operator_of<T>(handle);
      const Turn turn(map.context());
      work(map);
    });
  });
}

// The same: work(CsrMatrix<T>&), which is const if the handle is.
template <class Handle, class Work>
krait_status with_matrix(const char* call, Handle* handle, const Work& work) {
  return with_operator(call, handle, [&]<class T>(const Operator<T>&) {
    auto* matrix = std::any_cast<CsrMatrix<T>>(&handle->map);
    if (!matrix) fail("this matrix is a function, and has no entries");
    work(*matrix);
  });
}

// After a failure, the caller's handle is null.
template <class Handle>
void reset(Handle** handle) {
  if (handle) *handle = nullptr;
}

template <class T>
CsrArrays<T> csr_arrays(const krait_array& offsets, const krait_array& columns, const krait_array& values, int base) {
  return {indices_of(offsets, "the array of offsets"), indices_of(columns, "the array of columns"),
          values_of<T>(values), common_space({offsets, columns, values}), base};
}

}  // namespace krait::detail
