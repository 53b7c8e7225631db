#include "comm/shared_memory.hpp"

#include <sys/shm.h>
#include <sys/stat.h>

#include <chrono>

namespace krait::detail {

std::shared_ptr<std::byte> shared_memory(const Communicator& node, std::size_t bytes) {
  const bool owns = node.rank() == 0;
  const int id = node.broadcast(owns ? shmget(IPC_PRIVATE, bytes, S_IRUSR | S_IWUSR) : 0, 0);
  std::shared_ptr<std::byte> block;
  if (void* mapped = shmat(id, nullptr, 0); reinterpret_cast<std::intptr_t>(mapped) != -1)
    block.reset(static_cast<std::byte*>(mapped), shmdt);

  // Ranks in containers of their own may know another block by that number.
  const auto token = std::chrono::steady_clock::now().time_since_epoch().count();
  if (owns && block) std::memcpy(block.get(), &token, sizeof token);
  const auto owners = node.broadcast(token, 0);
  const bool is_shared = node.allreduce(block && std::memcmp(block.get(), &owners, sizeof owners) == 0 ? 0 : 1) == 0;
  if (owns) shmctl(id, IPC_RMID, nullptr);  // It lasts until the last rank has dropped it, even by crashing.
  return is_shared ? block : nullptr;
}

}  // namespace krait::detail
