#pragma once

#include <fmt/format.h>

#include <krait/error.hpp>
#include <utility>

namespace krait::detail {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace krait::detail
