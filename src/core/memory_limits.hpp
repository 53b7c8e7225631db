#pragma once

#include <cstddef>
#include <filesystem>

namespace krait::detail {

struct MemoryLeft {
  std::size_t without_swapping, with_swap;
};

// What the machine has free, within the limits of this process's cgroups, as Slurm and containers set them. Unlimited
// if the system does not tell. It reads /proc and /sys under `root`.
MemoryLeft memory_left(const std::filesystem::path& root = "/");

}  // namespace krait::detail
