#pragma once

#include <cstddef>
#include <vector>

namespace krait::detail {

// Large blocks of host memory. A set-up takes and frees many, of sizes that never recur. In malloc's heap their holes
// would add a third to its peak, and fresh pages from the system a fifth to its time. So a freed block's pages are
// kept, and remapped into the next one. The system may take them back when it is short of memory.
class PagePool {
 public:
  static constexpr std::size_t least_bytes = std::size_t{1} << 20;

  PagePool() = default;
  PagePool(const PagePool&) = delete;
  PagePool& operator=(const PagePool&) = delete;
  ~PagePool() { drop_spare_pages(); }

  // Null if there is no room.
  void* take(std::size_t bytes) { return grow(nullptr, 0, bytes); }
  void* grow(void* block, std::size_t bytes, std::size_t new_bytes);

  void give_back(void* block, std::size_t bytes) noexcept;

  // Is told of all host memory, in small blocks too, so that spare pages never raise the peak.
  void note_use(std::ptrdiff_t bytes) noexcept;

 private:
  void drop_spare_pages() noexcept;
  std::size_t forget_overhang(const std::byte* end) noexcept;

  std::vector<std::byte*> spare_;  // It has room for all pages, so that giving back cannot fail.
  // The ends of the blocks whose last page is whole, so that it can be kept. The oldest is the first to be cut to size.
  std::vector<std::byte*> overhangs_;
  std::size_t pages_in_use_ = 0;
  std::size_t bytes_in_use_ = 0, overhang_bytes_ = 0, most_bytes_ = 0;
};

}  // namespace krait::detail
