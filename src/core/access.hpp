#pragma once

#include <utility>

namespace krait::detail {

// The library's way into the public handles, which all keep their state in `impl_`.
struct Access {
  template <class Handle>
  static auto& impl(Handle& handle) {
    return handle.impl_;
  }

  template <class Handle, class... Parts>
  static Handle wrap(Parts&&... parts) {
    return Handle(std::forward<Parts>(parts)...);
  }
};

}  // namespace krait::detail
