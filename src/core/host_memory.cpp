#include "core/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "core/memory_limits.hpp"

namespace krait::detail {
namespace {

// A set-up takes and frees many large blocks, of sizes that never recur. In malloc's heap their holes would add a third
// to the peak. So each is mapped by itself, on huge pages, which take the fewest page faults. But a program that has
// just assembled a matrix has pages to spare in that heap, and those take none.
constexpr std::size_t huge_page = std::size_t{1} << 21, always_mapped_bytes = std::size_t{1} << 24, cache_line = 64;

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }
std::size_t gap_to(const void* block, std::size_t unit) { return -reinterpret_cast<std::uintptr_t>(block) % unit; }

// A mapped block starts on a huge page. A large one from malloc that happens to do so is never used.
bool is_mapped(const void* block, std::size_t bytes) {
  return bytes >= always_mapped_bytes || (bytes >= huge_page && gap_to(block, huge_page) == 0);
}

bool is_mostly_resident(void* block, std::size_t bytes) {
  const std::size_t page = getpagesize(), lead = gap_to(block, page), pages = (bytes - lead) / page;
  std::array<unsigned char, always_mapped_bytes / 4096> states{};
  mincore(static_cast<std::byte*>(block) + lead, pages * page, states.data());
  const std::size_t resident = std::ranges::count_if(states, [](unsigned char state) { return (state & 1) != 0; });
  return 4 * resident >= 3 * pages;
}

void* mapped_block(std::size_t bytes) {
  if (bytes > PTRDIFF_MAX || !host_has_room_for(bytes)) return nullptr;
  const std::size_t length = rounded_up(bytes, getpagesize());
  void* mapped = mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t lead = gap_to(mapped, huge_page);
  std::byte* block = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + length, huge_page - lead);
  madvise(block, length, MADV_HUGEPAGE);
  return block;
}

}  // namespace

Error out_of_memory(const char* kind, const char* purpose, std::size_t bytes) {
  return Error(fmt::format("out of {} memory: {} needs {} bytes", kind, purpose, bytes), Error::Kind::out_of_memory);
}

std::size_t host_free_bytes() { return memory_left().without_swapping; }

bool host_has_room_for(std::size_t bytes) {
  constexpr std::size_t worth_asking = std::size_t{1} << 26;
  return bytes < worth_asking || bytes <= memory_left().with_swap;
}

void* allocate_host_block(std::size_t bytes) {
  if (bytes >= always_mapped_bytes) return mapped_block(bytes);
  void* block = std::aligned_alloc(cache_line, rounded_up(bytes, cache_line));
  if (bytes < huge_page || (!is_mapped(block, bytes) && is_mostly_resident(block, bytes))) return block;
  std::free(block);
  return mapped_block(bytes);
}

// The system picks the new address, because UCX intercepts mremap and drops an address that the caller gives.
void* grow_host_block(void* block, std::size_t bytes, std::size_t new_bytes) {
  if (bytes < always_mapped_bytes || !host_has_room_for(new_bytes - bytes)) return nullptr;
  void* grown = mremap(block, bytes, new_bytes, MREMAP_MAYMOVE);
  return grown == MAP_FAILED ? nullptr : grown;
}

void free_host_block(void* block, std::size_t bytes) noexcept {
  is_mapped(block, bytes) ? void(munmap(block, bytes)) : std::free(block);
}

}  // namespace krait::detail
