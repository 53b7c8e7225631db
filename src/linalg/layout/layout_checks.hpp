#pragma once

#include <krait/layout.hpp>
#include <string_view>

#include "core/fail.hpp"
#include "exec/runtime.hpp"

namespace krait::detail {

inline void require_same_context(std::string_view call, std::string_view name, const Layout& layout,
                                 std::string_view other_name, const Layout& other) {
  if (&runtime(layout.context()) != &runtime(other.context())) {
    fail("{}: {} and {} belong to different Contexts", call, name, other_name);
  }
}

// Every rank stores both layouts in full, so this throws on all ranks or on none without communicating.
inline void require_same_layout(std::string_view call, std::string_view name, const Layout& layout,
                                std::string_view other_name, const Layout& other) {
  if (layout == other) return;
  require_same_context(call, name, layout, other_name, other);
  if (layout.size() != other.size()) {
    fail("{}: sizes disagree: {} for {}, {} for {}", call, layout.size(), name, other.size(), other_name);
  }
  fail("{}: {} and {} are split differently over the ranks", call, name, other_name);
}

}  // namespace krait::detail
