#include <fmt/format.h>

#include <cstdio>
#include <krait/output.hpp>

#include "core/text.hpp"

namespace krait {
namespace {

void write_to_file(Stream stream, std::string_view text) {
  std::FILE* file = stream == Stream::output ? stdout : stderr;
  std::fwrite(text.data(), 1, text.size(), file);
  std::fflush(file);
}

Output& current_output() {
  static auto* output = new Output(write_to_file);  // A static Context may print after other statics have ended.
  return *output;
}

}  // namespace

void set_output(Output output) { current_output() = output ? std::move(output) : write_to_file; }

void detail::print_now(std::string_view text) {
  if (!text.empty()) current_output()(Stream::output, text);
}

void detail::warn(std::string_view text) { current_output()(Stream::error, fmt::format("krait: warning: {}\n", text)); }

}  // namespace krait
