#include "bindings/c/arrays.hpp"

#include <optional>

#include "exec/runtime.hpp"

namespace krait::detail {
namespace {

// The Fortran module marks what only it can find wrong with an array by a size, so that all ranks hear of it.
const char* fortran_fault(std::int64_t size) {
  switch (size) {
    case -1001: return "is not contiguous, so it cannot be used in place";
    case -1002: return "of a block does not have the shape (size(rows), size(columns))";
    case -1003: return "does not have the shape (block size, nodes)";
    case -1004: return "does not have as many columns as x";
    case -1005: return "does not have the shape (dimensions, nodes)";
    default: return nullptr;
  }
}

void require_sound(const krait_array& array, const char* what) {
  if (const char* fault = fortran_fault(array.size); fault && !array.data) fail("{} {}", what, fault);
  if (array.size < 0) fail("{} has a negative size, {}", what, array.size);
  if (array.size > 0 && !array.data) fail("{} has {} entries, and its pointer is null", what, array.size);
  space_of(array.space);
}

}  // namespace

const char* name_of(krait_type type) {
  switch (type) {
    case KRAIT_INT32: return "KRAIT_INT32";
    case KRAIT_INT64: return "KRAIT_INT64";
    case KRAIT_FLOAT: return "KRAIT_FLOAT";
    case KRAIT_DOUBLE: return "KRAIT_DOUBLE";
    case KRAIT_COMPLEX_FLOAT: return "KRAIT_COMPLEX_FLOAT";
    case KRAIT_COMPLEX_DOUBLE: return "KRAIT_COMPLEX_DOUBLE";
    default: return "unknown";
  }
}

MemorySpace space_of(krait_memory_space space) {
  if (space != KRAIT_HOST && space != KRAIT_DEVICE) fail("{} is neither KRAIT_HOST nor KRAIT_DEVICE", space);
  return space == KRAIT_HOST ? MemorySpace::host : MemorySpace::device;
}

MemorySpace common_space(std::initializer_list<krait_array> arrays) {
  std::optional<MemorySpace> common;
  for (const krait_array& array : arrays) {
    if (array.size == 0) continue;
    if (common && common != space_of(array.space)) fail("the arrays must all be on the host, or all on the device");
    common = space_of(array.space);
  }
  return common.value_or(MemorySpace::host);
}

void require_on_host(const krait_array& array, const char* what) {
  if (array.size > 0 && array.space != KRAIT_HOST) fail("{} must be on the host", what);
}

void require_values(const krait_array& array, krait_type type, const char* what) {
  require_sound(array, what);
  if (array.size > 0 && array.type != type) {
    fail("the type of {} is {}, and the matrix's is {}", what, name_of(array.type), name_of(type));
  }
}

void require_vector(const krait_array& array, krait_type type, const Layout& layout, const char* what) {
  require_values(array, type, what);
  if (array.size != layout.local_size()) {
    fail("{} has {} entries, and this rank owns {}", what, array.size, layout.local_size());
  }
}

IndexSpan indices_of(const krait_array& array, const char* what) {
  require_sound(array, what);
  const auto size = static_cast<std::size_t>(array.size);
  if (array.type == KRAIT_INT64) return {static_cast<const std::int64_t*>(array.data), size};
  if (array.type == KRAIT_INT32 || size == 0) return {static_cast<const std::int32_t*>(array.data), size};
  fail("the type of {} is {}, and indices are KRAIT_INT32 or KRAIT_INT64", what, name_of(array.type));
}

void count_from_zero(const krait_array& array, const char* what, int base, Index end, std::vector<Index>& indices) {
  const IndexSpan given = indices_of(array, what);
  require_on_host(array, what);
  indices.resize(given.size());
  for (std::size_t k = 0; k < given.size(); ++k) {
    indices[k] = given[k] < base ? -1 : given[k] - base;
    if (indices[k] >= end)
      fail("{} holds {}, which is out of the range {} to {}", what, given[k], base, end - 1 + base);
  }
}

void require_same(const Context& context, int number, const char* what) {
  if (!runtime(context).comm->all_equal(number)) fail("the ranks disagree on the {}", what);
}

}  // namespace krait::detail
