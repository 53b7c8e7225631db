#include "core/fiber.hpp"

#include <utility>

namespace krait::detail {
namespace {

// A thread's usual stack. Only the pages that are touched take memory.
constexpr std::size_t stack_bytes = 8 << 20;

// makecontext cannot pass a pointer.
thread_local Fiber* entering = nullptr;

}  // namespace

Fiber::Fiber(std::function<void()> body)
    : body_(std::move(body)), stack_(std::make_unique_for_overwrite<char[]>(stack_bytes)) {
  getcontext(&own_);
  own_.uc_stack = {.ss_sp = stack_.get(), .ss_flags = 0, .ss_size = stack_bytes};
  own_.uc_link = &caller_;
  makecontext(&own_, enter, 0);
}

Fiber::~Fiber() {
  is_abandoned_ = true;
  if (is_paused_) swapcontext(&caller_, &own_);
}

void Fiber::enter() {
  Fiber& fiber = *entering;
  try {
    fiber.body_();
  } catch (...) {
    fiber.thrown_ = std::current_exception();
  }
}

void Fiber::resume() {
  entering = this;
  swapcontext(&caller_, &own_);
  if (thrown_) std::rethrow_exception(thrown_);
}

void Fiber::pause() {
  is_paused_ = true;
  swapcontext(&own_, &caller_);
  is_paused_ = false;
  if (is_abandoned_) throw Abandoned();
}

}  // namespace krait::detail
