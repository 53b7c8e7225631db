#include "core/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "core/memory_limits.hpp"

namespace krait::detail {
namespace {

// A set-up takes and frees many large blocks, of sizes that never recur. Their holes would add a third to the peak, so
// the pages that they bring in go back to the system. The largest are mapped by themselves. The others come from
// malloc's heap, where a program that has just assembled a matrix has many pages to spare. Those stay for the next.
constexpr std::size_t least_large_bytes = std::size_t{1} << 20, least_mapped_bytes = std::size_t{1} << 24;
constexpr std::size_t huge_page = std::size_t{1} << 21, cache_line = 64;

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

std::span<std::byte> whole_pages(void* block, std::size_t bytes) {
  const std::size_t page = getpagesize(), lead = -reinterpret_cast<std::uintptr_t>(block) % page;
  return {static_cast<std::byte*>(block) + lead, (bytes - lead) / page * page};
}

void advise(void* block, std::size_t bytes, int advice) {
  const std::span<std::byte> pages = whole_pages(block, bytes);
  madvise(pages.data(), pages.size(), advice);
}

// Huge pages take the fewest page faults.
void* on_huge_pages(void* block, std::size_t bytes) {
  if (bytes >= huge_page) advise(block, bytes, MADV_HUGEPAGE);
  return block;
}

// A large block on the heap is followed by one byte, which says whether most of its pages were in memory already.
bool& was_resident(void* block, std::size_t bytes) { return static_cast<bool*>(block)[bytes]; }

void* large_heap_block(std::size_t bytes) {
  void* block = std::aligned_alloc(cache_line, rounded_up(bytes + 1, cache_line));
  if (!block) return nullptr;
  const std::span<std::byte> pages = whole_pages(block, bytes);
  std::array<unsigned char, least_mapped_bytes / 4096> states{};
  mincore(pages.data(), pages.size(), states.data());
  const std::size_t resident = std::ranges::count_if(states, [](unsigned char state) { return (state & 1) != 0; });
  was_resident(block, bytes) = 4 * resident * getpagesize() >= 3 * pages.size();
  return on_huge_pages(block, bytes);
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
  if (bytes < least_large_bytes) return std::aligned_alloc(cache_line, rounded_up(bytes, cache_line));
  if (bytes < least_mapped_bytes) return large_heap_block(bytes);
  if (bytes > PTRDIFF_MAX || !host_has_room_for(bytes)) return nullptr;
  const std::size_t length = rounded_up(bytes, getpagesize());
  void* mapped = mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  std::byte* block = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + length, huge_page - lead);
  return on_huge_pages(block, length);
}

// The system picks the new address, because UCX intercepts mremap and drops an address that the caller gives.
void* grow_host_block(void* block, std::size_t bytes, std::size_t new_bytes) {
  if (bytes < least_mapped_bytes || !host_has_room_for(new_bytes - bytes)) return nullptr;
  void* grown = mremap(block, bytes, new_bytes, MREMAP_MAYMOVE);
  return grown == MAP_FAILED ? nullptr : grown;
}

void free_host_block(void* block, std::size_t bytes) noexcept {
  if (bytes >= least_mapped_bytes) return void(munmap(block, bytes));
  if (block && bytes >= least_large_bytes && !was_resident(block, bytes)) advise(block, bytes, MADV_DONTNEED);
  std::free(block);
}

}  // namespace krait::detail
