#include "bindings/c/status.hpp"

#include <array>
#include <cstdio>
#include <new>

namespace krait::detail {
namespace {

// Not a string, which could fail to grow.
thread_local std::array<char, 8192> message{};

krait_status status_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::invalid_input: return KRAIT_INVALID_INPUT;
    case Error::Kind::out_of_memory: return KRAIT_OUT_OF_MEMORY;
    case Error::Kind::not_converged:
    case Error::Kind::preconditioner_failed: return KRAIT_NOT_CONVERGED;
    case Error::Kind::system: break;
  }
  return KRAIT_SYSTEM_ERROR;
}

}  // namespace

krait_status status_of_exception(const char* call) noexcept {
  const auto keep = [&](krait_status status, const char* cause) {
    std::snprintf(message.data(), message.size(), "%s: %s", call, cause);
    return status;
  };
  try {
    throw;
  } catch (const Error& error) {
    return keep(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return keep(KRAIT_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return keep(KRAIT_SYSTEM_ERROR, error.what());
  } catch (...) {
    return keep(KRAIT_SYSTEM_ERROR, "an exception of unknown type was thrown");
  }
}

}  // namespace krait::detail

const char* krait_message() { return krait::detail::message.data(); }
