// Checks on the arrays and indices that a user passes in. Nothing here is collective.
#pragma once

#include <algorithm>
#include <cstdint>
#include <krait/types.hpp>
#include <string>
#include <string_view>

#include "core/fail.hpp"
#include "exec/buffer.hpp"
#include "exec/copy_across.hpp"

namespace krait::detail {

// The array must not be empty.
inline void check_users_array(const Device& device, std::string_view what, MemorySpace space, const void* pointer) {
  if (!pointer) fail("{}: the pointer is null", what);
  if (const std::string fault = device.why_not_in(space, pointer); !fault.empty()) fail("{}: {}", what, fault);
}

inline bool kernels_can_reach(const Device& device, MemorySpace space) {
  return (space == MemorySpace::host) == device.computes_in_host_memory();
}

inline bool overlap(const void* one, std::size_t bytes, const void* other, std::size_t other_bytes) {
  const auto a = reinterpret_cast<std::uintptr_t>(one), b = reinterpret_cast<std::uintptr_t>(other);
  return std::max(a, b) < std::min(a + bytes, b + other_bytes);
}

// The complex types of cuBLAS, cuSPARSE and Thrust are aligned to their size, and std::complex is not.
template <class T>
bool is_aligned_for_libraries(const T* array) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(T) == 0;
}

// Returns a pointer that kernels can read: the array itself if possible, else `copy`, which grows as needed. A copy is
// complete on return, so the user may then reuse the array.
inline const void* on_backend(Device& device, MemorySpace space, const void* array, std::size_t bytes,
                              Buffer<std::byte>& copy) {
  if (kernels_can_reach(device, space)) return array;
  if (copy.size() < bytes) copy = Buffer<std::byte>(device, bytes, "a copy of an array");
  copy_across(device, copy.data(), array, bytes);
  return copy.data();
}

// An IndexMap maps an out-of-range local index i to unmapped + i, past the end of any Layout, to be reported later.
constexpr Index unmapped = Index{1} << 62;

[[noreturn]] inline void fail_out_of_range(std::string_view call, std::string_view what, Index index, Index size,
                                           int base = 0) {
  if (index >= unmapped) fail("{}: local {} {} is out of the range of its IndexMap", call, what, index - unmapped);
  fail("{}: {} {} is out of the range {} to {}", call, what, index, base, size - 1 + base);
}

}  // namespace krait::detail
