#include "core/host_memory.hpp"

#include <fmt/core.h>

#include <fstream>
#include <string>

namespace krait::detail {

Error out_of_memory(const char* kind, const char* purpose, std::size_t bytes) {
  return Error(fmt::format("out of {} memory: {} needs {} bytes", kind, purpose, bytes), Error::Kind::out_of_memory);
}

bool host_has_room_for(std::size_t bytes) {
  constexpr std::size_t worth_asking = std::size_t{1} << 26;
  if (bytes < worth_asking) return true;
  std::ifstream table("/proc/meminfo");
  std::size_t free_bytes = 0, kilobytes = 0;
  for (std::string name, unit; table >> name >> kilobytes && std::getline(table, unit);) {
    if (name == "MemAvailable:" || name == "SwapFree:") free_bytes += 1024 * kilobytes;
  }
  return free_bytes == 0 || bytes <= free_bytes;
}

}  // namespace krait::detail
