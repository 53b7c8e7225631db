#include "core/memory_limits.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace krait::detail {
namespace {

using Path = std::filesystem::path;

constexpr std::size_t unlimited = PTRDIFF_MAX;

// The sum of some lines of a table of names and numbers.
std::size_t listed_under(const Path& file, std::initializer_list<std::string_view> names) {
  std::ifstream table(file);
  std::size_t total = 0, number = 0;
  for (std::string name, unit; table >> name >> number && std::getline(table, unit);) {
    if (std::ranges::count(names, name) > 0) total += number;
  }
  return total;
}

struct CgroupFiles {
  const char *mount, *limit, *usage, *active_cache, *inactive_cache;
};
constexpr CgroupFiles version_1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                "total_active_file", "total_inactive_file"},
    version_2{"sys/fs/cgroup", "memory.max", "memory.current", "active_file", "inactive_file"};

// Cached files count as used, but the system drops them when it must.
std::size_t left_in_cgroup(const Path& folder, const CgroupFiles& files) {
  std::size_t limit = 0, usage = 0;
  if (!(std::ifstream(folder / files.limit) >> limit)) return unlimited;
  std::ifstream(folder / files.usage) >> usage;
  usage -= std::min(usage, listed_under(folder / "memory.stat", {files.active_cache, files.inactive_cache}));
  return limit - std::min(limit, usage);
}

// Each line names a cgroup, as in "0::/job/step" or "4:memory:/job/step". The limits of all above it hold too.
std::size_t left_in_cgroups(const Path& root) {
  std::size_t left = unlimited;
  std::ifstream list(root / "proc/self/cgroup");
  for (std::string id, kind, name;
       std::getline(list, id, ':') && std::getline(list, kind, ':') && std::getline(list, name);) {
    if (!kind.empty() && kind.find("memory") == std::string::npos) continue;
    const CgroupFiles& files = kind.empty() ? version_2 : version_1;
    Path folder = root / files.mount;
    for (const Path& step : Path(name)) {
      left = std::min(left, left_in_cgroup(folder /= step.relative_path(), files));
    }
  }
  return left;
}

}  // namespace

MemoryLeft memory_left(const Path& root) {
  const std::size_t free = 1024 * listed_under(root / "proc/meminfo", {"MemAvailable:"});
  const std::size_t swap = 1024 * listed_under(root / "proc/meminfo", {"SwapFree:"}), allowed = left_in_cgroups(root);
  return free == 0 ? MemoryLeft{allowed, allowed} : MemoryLeft{std::min(free, allowed), std::min(free + swap, allowed)};
}

}  // namespace krait::detail
