#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "commands.hpp"

namespace cli {

Input load(const krait::Context& context, const std::string& matrix) {
  constexpr std::string_view gallery = "gallery:";
  if (!matrix.starts_with(gallery)) return {krait::read_matrix<double>(context, matrix), std::nullopt};
  auto system = krait::gallery<double>(context, matrix.substr(gallery.size()));
  return {system.matrix, std::move(system.rhs)};
}

void require_writable(const krait::Context& context, const std::string& path) {
  namespace fs = std::filesystem;
  context.agree([&] {
    if (context.rank() != 0) return;
    if (fs::is_directory(path)) throw krait::Error(fmt::format("cannot write {}: it is a folder", path));
    const fs::path probe = fs::exists(path) ? fs::path(path) : fs::absolute(path).parent_path() / ".";
    if (access(probe.c_str(), W_OK) != 0)
      throw krait::Error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  });
}

}  // namespace cli
