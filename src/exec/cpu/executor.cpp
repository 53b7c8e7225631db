#include "exec/cpu/executor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "exec/backends.hpp"

namespace krait::detail::cpu {
namespace {

// Threads touch the parts that they will later compute on, which places the pages near them.
template <class F>
void for_pieces(std::size_t bytes, int threads, const F& f) {
  constexpr std::size_t piece = std::size_t{1} << 18;
  if (bytes == 0) return;
  if (bytes <= piece) return f(0, bytes);
#pragma omp parallel for schedule(static) num_threads(threads)
  for (std::size_t first = 0; first < bytes; first += piece) f(first, std::min(piece, bytes - first));
}

}  // namespace

std::string ThreadedQueue::hardware() const { return fmt::format("{} thread{}", threads(), threads() == 1 ? "" : "s"); }

void ThreadedQueue::queue_copy(void* to, const void* from, std::size_t bytes) {
  for_pieces(bytes, threads(), [=](std::size_t first, std::size_t count) {
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first, count);
  });
}

void ThreadedQueue::zero(void* block, std::size_t bytes) {
  for_pieces(bytes, threads(), [=](std::size_t first, std::size_t count) {
    std::memset(static_cast<std::byte*>(block) + first, 0, count);
  });
}

std::unique_ptr<Device> open(const Communicator& comm, const Placement& placement, const GpuResources& /*resources*/) {
  return std::make_unique<Executor>(comm, placement);
}

}  // namespace krait::detail::cpu
