#pragma once

#include <ucontext.h>

#include <exception>
#include <functional>
#include <memory>

namespace krait::detail {

// A function that can pause at any depth, on its caller's thread. A thread of its own would need more of MPI, and
// another team from OpenMP.
class Fiber {
 public:
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Unwinds a body that is paused.
  ~Fiber();

  // Runs the body until it pauses or ends, and throws what it throws.
  void resume();

  // For the body, but not for one of its catch blocks.
  void pause();

 private:
  struct Abandoned {};
  static void enter();

  std::function<void()> body_;
  std::unique_ptr<char[]> stack_;
  ucontext_t own_{}, caller_{};
  bool is_paused_ = false, is_abandoned_ = false;
  std::exception_ptr thrown_;
};

}  // namespace krait::detail
