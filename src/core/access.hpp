#pragma once

#include <utility>

namespace krait::detail {

// Gives the library access to the private state of the public handles, which all keep it in `impl_`.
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
