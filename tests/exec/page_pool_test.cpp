#include "exec/page_pool.hpp"

#include <algorithm>
#include <random>
#include <span>

#include "support/catch.hpp"

using krait::detail::PagePool;

TEST_CASE("Blocks keep their bytes while others come, grow and go") {
  constexpr std::size_t stride = 4093;
  PagePool pool;
  std::vector<std::span<unsigned char>> blocks(6);
  std::mt19937 random(1);
  const auto give_back = [&](std::span<unsigned char>& block) {
    if (block.empty()) return;
    pool.give_back(block.data(), block.size());
    pool.note_use(-std::ssize(block));
    block = {};
  };
  for (int step = 0; step < 150; ++step) {
    const auto mark = static_cast<unsigned char>(1 + random() % blocks.size());
    std::span<unsigned char>& block = blocks[mark - 1];
    if (random() % 2 == 0) give_back(block);
    const std::size_t kept = block.size(), size = std::max(kept, PagePool::least_bytes) + random() % 3000000;
    block = {static_cast<unsigned char*>(pool.grow(block.data(), kept, size)), size};
    REQUIRE(block.data() != nullptr);
    pool.note_use(std::ptrdiff_t(size - kept));
    bool is_whole = kept == 0 || block[kept - 1] == mark;
    for (std::size_t at = 0; at < kept; at += stride) is_whole = is_whole && block[at] == mark;
    CHECK(is_whole);
    std::ranges::fill(block.subspan(kept), mark);
  }
  std::ranges::for_each(blocks, give_back);
}
