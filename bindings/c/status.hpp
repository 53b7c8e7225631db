// How an exception becomes a status.
#pragma once

#include <krait/krait.h>

#include "core/fail.hpp"

namespace krait::detail {

// In a handler. Keeps the message for krait_message().
krait_status status_of_exception(const char* call) noexcept;

template <class Work>
krait_status guard(const char* call, const Work& work) noexcept {
  try {
    work();
    return KRAIT_SUCCESS;
  } catch (...) {
    return status_of_exception(call);
  }
}

template <class Pointer>
Pointer not_null(Pointer pointer, const char* what) {
  if (!pointer) fail("{} is null", what);
  return pointer;
}

inline const char* or_empty(const char* text) { return text ? text : ""; }

// What a callback has returned.
inline void require_success(int code, const char* callback) {
  if (code != 0) throw Error(fmt::format("{} returned {}", callback, code), Error::Kind::system);
}

}  // namespace krait::detail
