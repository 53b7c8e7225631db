// Blocks of host memory, and the error when there is no room for one.
#pragma once

#include <cstddef>
#include <krait/error.hpp>
#include <new>
#include <vector>

namespace krait::detail {

// The innermost Event's name, for a failure that knows no purpose.
inline thread_local const char* current_activity = nullptr;

Error out_of_memory(const char* kind, const char* purpose, std::size_t bytes);

// What the system can give without swapping.
std::size_t host_free_bytes();

// False if the system would grant so much, and then kill the process for using it.
bool host_has_room_for(std::size_t bytes);

// Blocks start on a cache line. The first two return null if there is no room, and growing also if it would need a
// copy.
void* allocate_host_block(std::size_t bytes);
void* grow_host_block(void* block, std::size_t bytes, std::size_t new_bytes);
void free_host_block(void* block, std::size_t bytes) noexcept;

// Zeros.
template <class Item>
std::vector<Item> host_array(std::size_t count, const char* purpose) {
  try {
    if (host_has_room_for(count * sizeof(Item))) return std::vector<Item>(count);
  } catch (const std::bad_alloc&) {
    throw out_of_memory("host", purpose, count * sizeof(Item));
  }
  throw out_of_memory("host", purpose, count * sizeof(Item));
}

}  // namespace krait::detail
