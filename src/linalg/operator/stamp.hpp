#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace krait::detail {

// A logical timestamp, which rises throughout the process.
using Stamp = std::uint64_t;

inline Stamp new_stamp() {
  static std::atomic<Stamp> latest;
  return ++latest;
}

// Marks this thread as inside a solve. It is not per Context, since a callback may use another Context's matrices.
class WithinSolve {
 public:
  WithinSolve() : outer_(std::exchange(start(), new_stamp())) {}
  WithinSolve(const WithinSolve&) = delete;
  WithinSolve& operator=(const WithinSolve&) = delete;
  ~WithinSolve() { start() = outer_; }

  // When the innermost solve began, or 0 outside any solve.
  static Stamp since() { return start(); }

 private:
  static Stamp& start() {
    thread_local Stamp innermost = 0;
    return innermost;
  }

  Stamp outer_;
};

}  // namespace krait::detail
