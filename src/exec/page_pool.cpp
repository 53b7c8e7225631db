#include "exec/page_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/host_memory.hpp"

namespace krait::detail {
namespace {

// A huge page, which the system remaps by moving one pointer.
constexpr std::size_t page = std::size_t{1} << 21;

std::size_t pages_for(std::size_t bytes) { return (bytes + page - 1) / page; }
std::size_t up_to(std::size_t unit, const void* place) { return -reinterpret_cast<std::uintptr_t>(place) % unit; }

std::byte* map_aligned(std::size_t length) {
  void* mapped = mmap(nullptr, length + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t lead = up_to(page, mapped);
  std::byte* block = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + length, page - lead);
  madvise(block, length, MADV_HUGEPAGE);
  return block;
}

void cut_last_page(std::byte* end) {
  std::byte* rest = end + up_to(getpagesize(), end);
  if (up_to(page, rest) > 0) munmap(rest, up_to(page, rest));
}

bool remap(std::byte* from, std::byte* to) {
  return mremap(from, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED;
}

}  // namespace

void* PagePool::grow(void* block, std::size_t bytes, std::size_t new_bytes) {
  if (!host_has_room_for(new_bytes - std::min(new_bytes, bytes + spare_.size() * page))) return nullptr;
  const std::size_t length = pages_for(new_bytes) * page;
  spare_.reserve(spare_.size() + pages_in_use_ + length / page);
  overhangs_.reserve(overhangs_.size() + 1);
  std::byte* grown = map_aligned(length);
  if (!grown) drop_spare_pages(), grown = map_aligned(length);
  if (!grown) return nullptr;
  pages_in_use_ += pages_for(new_bytes) - pages_for(bytes);

  auto* old = static_cast<std::byte*>(block);
  const std::size_t old_length = bytes + forget_overhang(old + bytes);
  std::size_t moved = 0;
  while (moved + page <= old_length && remap(old + moved, grown + moved)) moved += page;
  std::size_t filled = moved;
  for (; filled < length && !spare_.empty() && remap(spare_.back(), grown + filled); filled += page) spare_.pop_back();
  if (filled == length && new_bytes < length) {
    overhangs_.push_back(grown + new_bytes);
    overhang_bytes_ += length - new_bytes;
  } else {
    cut_last_page(grown + new_bytes);
  }
  if (moved < bytes) std::memcpy(grown + moved, old + moved, bytes - moved), munmap(old + moved, old_length - moved);
  return grown;
}

// Returns its size.
std::size_t PagePool::forget_overhang(const std::byte* end) noexcept {
  const std::size_t bytes = std::erase(overhangs_, end) > 0 ? up_to(page, end) : 0;
  overhang_bytes_ -= bytes;
  return bytes;
}

// The pages leave in the order in which they stood, so that the system can join their mappings again.
void PagePool::give_back(void* block, std::size_t bytes) noexcept {
  auto* first = static_cast<std::byte*>(block);
  const std::size_t length = bytes + forget_overhang(first + bytes), pages = length / page;
  if (length % page > 0) munmap(first + pages * page, length % page);
  madvise(first, pages * page, MADV_FREE);
  for (std::size_t at = pages; at-- > 0;) spare_.push_back(first + at * page);
  pages_in_use_ -= pages_for(bytes);
}

void PagePool::note_use(std::ptrdiff_t bytes) noexcept {
  most_bytes_ = std::max(most_bytes_, bytes_in_use_ += bytes);
  const auto is_over = [&] { return bytes_in_use_ + overhang_bytes_ + spare_.size() * page > most_bytes_; };
  for (; is_over() && !spare_.empty(); spare_.pop_back()) munmap(spare_.back(), page);
  for (; is_over(); forget_overhang(overhangs_.front())) cut_last_page(overhangs_.front());
}

void PagePool::drop_spare_pages() noexcept {
  for (std::byte* spare : spare_) munmap(spare, page);
  spare_.clear();
}

}  // namespace krait::detail
