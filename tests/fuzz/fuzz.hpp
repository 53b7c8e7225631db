// For libFuzzer's targets, which scripts/fuzz builds and runs.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace fuzz {

inline void require(bool holds) {
  if (!holds) std::abort();
}

// The path of a file in memory that holds these bytes, until the next call.
inline std::string file_of(std::string_view bytes) {
  static const int descriptor = memfd_create("input", 0);
  require(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace fuzz
