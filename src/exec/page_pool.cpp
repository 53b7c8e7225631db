#include "exec/page_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/host_memory.hpp"

namespace krait::detail {
namespace {

// A huge page, which the system remaps by moving one pointer. What a block has beyond whole ones is not kept.
constexpr std::size_t page = std::size_t{1} << 21;

std::byte* map_aligned(std::size_t bytes) {
  const std::size_t unit = getpagesize(), length = (bytes + unit - 1) / unit * unit;
  void* mapped = mmap(nullptr, length + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % page;
  std::byte* block = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + length, page - lead);
  madvise(block, length, MADV_HUGEPAGE);
  return block;
}

bool remap(std::byte* from, std::byte* to) {
  return mremap(from, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED;
}

}  // namespace

void* PagePool::grow(void* block, std::size_t bytes, std::size_t new_bytes) {
  if (!host_has_room_for(new_bytes - std::min(new_bytes, bytes + spare_.size() * page))) return nullptr;
  spare_.reserve(spare_.size() + pages_in_use_ + new_bytes / page);
  std::byte* grown = map_aligned(new_bytes);
  if (!grown) drop_spare_pages(), grown = map_aligned(new_bytes);
  if (!grown) return nullptr;
  pages_in_use_ += new_bytes / page - bytes / page;

  auto* old = static_cast<std::byte*>(block);
  std::size_t moved = 0;
  while (moved + page <= bytes && remap(old + moved, grown + moved)) moved += page;
  std::size_t filled = moved;
  for (; filled + page <= new_bytes && !spare_.empty() && remap(spare_.back(), grown + filled); filled += page) {
    spare_.pop_back();
  }
  if (moved < bytes) std::memcpy(grown + moved, old + moved, bytes - moved), munmap(old + moved, bytes - moved);
  return grown;
}

// The pages leave in the order in which they stood, so that the system can join their mappings again.
void PagePool::give_back(void* block, std::size_t bytes) noexcept {
  auto* first = static_cast<std::byte*>(block);
  const std::size_t pages = bytes / page;
  if (bytes % page > 0) munmap(first + pages * page, bytes % page);
  madvise(first, pages * page, MADV_FREE);
  for (std::size_t at = pages; at-- > 0;) spare_.push_back(first + at * page);
  pages_in_use_ -= pages;
}

void PagePool::note_use(std::ptrdiff_t bytes) noexcept {
  most_bytes_ = std::max(most_bytes_, bytes_in_use_ += bytes);
  for (; bytes_in_use_ + spare_.size() * page > most_bytes_; spare_.pop_back()) munmap(spare_.back(), page);
}

void PagePool::drop_spare_pages() noexcept {
  for (std::byte* spare : spare_) munmap(spare, page);
  spare_.clear();
}

}  // namespace krait::detail
