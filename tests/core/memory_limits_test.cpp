#include "core/memory_limits.hpp"

#include <map>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace {

std::pair<std::size_t, std::size_t> left_under(std::map<std::string, std::string> files) {
  files["proc/meminfo"] = "MemTotal: 900 kB\nMemAvailable: 500 kB\nSwapFree: 100 kB\n";
  const test::Folder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root.path(name)).parent_path());
    root.write(name, text);
  }
  const auto [without_swapping, with_swap] = krait::detail::memory_left(root.path(""));
  return {without_swapping, with_swap};
}

}  // namespace

TEST_CASE("The free memory is the least that the machine and any enclosing cgroup leave") {
  using Left = std::pair<std::size_t, std::size_t>;
  CHECK(left_under({}) == Left{512000, 614400});
  CHECK(left_under({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/memory.max", "max\n"}}) == Left{512000, 614400});

  // In a container, the limit is at the root. Cached files can be dropped.
  CHECK(left_under({{"proc/self/cgroup", "0::/\n"},
                    {"sys/fs/cgroup/memory.max", "9000\n"},
                    {"sys/fs/cgroup/memory.current", "8000\n"},
                    {"sys/fs/cgroup/memory.stat", "anon 5000\ninactive_file 2000\nactive_file 1000\n"}}) ==
        Left{4000, 4000});

  // Slurm limits the job, and the task's own cgroup is unlimited.
  CHECK(left_under({{"proc/self/cgroup", "0::/job/task\n"},
                    {"sys/fs/cgroup/job/memory.max", "9000\n"},
                    {"sys/fs/cgroup/job/memory.current", "9500\n"},
                    {"sys/fs/cgroup/job/task/memory.max", "max\n"}}) == Left{0, 0});
  CHECK(left_under({{"proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job\n"},
                    {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9000\n"},
                    {"sys/fs/cgroup/memory/job/memory.usage_in_bytes", "2000\n"}}) == Left{7000, 7000});
}
