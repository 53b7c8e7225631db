#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace krait::detail {

// A moment in the life of the process: later ones are larger.
using Stamp = std::uint64_t;

inline Stamp new_stamp() {
  static std::atomic<Stamp> latest;
  return ++latest;
}

// While one lives, this thread is within a solve. That is not kept in the Context, since a callback may use matrices of
// another.
class WithinSolve {
 public:
  WithinSolve() : outer_(std::exchange(start(), new_stamp())) {}
  WithinSolve(const WithinSolve&) = delete;
  WithinSolve& operator=(const WithinSolve&) = delete;
  ~WithinSolve() { start() = outer_; }

  // When the innermost began, or 0 outside of any.
  static Stamp since() { return start(); }

 private:
  static Stamp& start() {
    thread_local Stamp innermost = 0;
    return innermost;
  }

  Stamp outer_;
};

}  // namespace krait::detail
