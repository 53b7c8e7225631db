#include "exec/copy_across.hpp"

#include <algorithm>
#include <cstring>

#include "exec/buffer.hpp"

namespace krait::detail {
namespace {

constexpr std::size_t stage_bytes = std::size_t{4} << 20, piece_bytes = std::size_t{1} << 18;

// CUDA passes pageable memory through a pinned buffer with one thread, at a fifth of the bus's speed. Here several
// threads fill one stage while the GPU fetches the other.
void upload_by_threads(Device& gpu, std::byte* to, const std::byte* from, std::size_t bytes) {
  const Buffer<std::byte> stages(gpu, 2 * stage_bytes, "a copy", Memory::staging);
  for (std::size_t first = 0; first < bytes; first += stage_bytes) {
    std::byte* stage = stages.data() + first % stages.size();
    const std::size_t count = std::min(stage_bytes, bytes - first);
#pragma omp parallel for num_threads(std::min(gpu.threads(), 8))
    for (std::size_t at = 0; at < count; at += piece_bytes)
      std::memcpy(stage + at, from + first + at, std::min(piece_bytes, count - at));
    gpu.wait();
    gpu.copy(to + first, stage, count);
  }
}

}  // namespace

void copy_across(Device& device, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  Device& card = device.card();
  const bool is_large_upload =
      card.is_gpu() && bytes >= 2 * stage_bytes && card.why_not_in(MemorySpace::host, from).empty();
  if (is_large_upload && card.threads() > 1) {
    upload_by_threads(card, static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  } else {
    card.copy(to, from, bytes);
  }
  card.wait();
}

}  // namespace krait::detail
