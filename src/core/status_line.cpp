#include "core/status_line.hpp"

#include <cstdio>

namespace krait::detail {
namespace {
constexpr const char* wipe_line = "\r\033[K";
}

StatusLine::~StatusLine() {
  if (written_) std::fputs(wipe_line, stderr);
}

void StatusLine::show(std::string_view text) {
  std::fprintf(stderr, "%s%.*s", wipe_line, static_cast<int>(text.size()), text.data());
  written_ = true;
  next_ = Clock::now() + std::chrono::milliseconds(200);
}

}  // namespace krait::detail
