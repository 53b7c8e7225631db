#pragma once

#include <fmt/format.h>

#include <krait/context.hpp>
#include <optional>
#include <string>

#include "core/text.hpp"

namespace bench {

template <class... Args>
void print(fmt::format_string<Args...> format, Args&&... args) {
  if (krait::Context::world_rank() == 0) krait::detail::print_now(fmt::format(format, std::forward<Args>(args)...));
}

inline std::string microseconds(std::optional<double> seconds) {
  return seconds ? fmt::format("{:.1f}", *seconds * 1e6) : "-";
}

inline std::string ratio(std::optional<double> above, std::optional<double> below) {
  return above && below ? fmt::format("{:.2f}", *above / *below) : "-";
}

// The time that the bytes would take at the copy bandwidth, over the time taken.
inline std::string share(double bytes, double seconds, double bandwidth) {
  return fmt::format("{:.0f}%", 100 * bytes / bandwidth / seconds);
}

inline std::string milliseconds(double seconds) { return fmt::format("{:.1f}", seconds * 1e3); }

}  // namespace bench
