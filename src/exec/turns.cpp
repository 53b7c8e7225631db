#include "exec/turns.hpp"

#include <utility>

#include "core/fail.hpp"
#include "exec/runtime.hpp"

namespace krait::detail {

void Turns::take() {
  if (!turn_.try_lock()) {
    const std::lock_guard tidying(tidying_);  // A destructor holds the turn only briefly, so wait for it.
    if (!turn_.try_lock()) {
      fail("another thread is using this Context; a Context and its objects serve one thread at a time");
    }
  }
  catch_up();
}

void Turns::catch_up() noexcept {
  if (!has_chores_) return;
  const std::lock_guard tidying(tidying_);
  has_chores_ = false;  // Cleared first, since a chore may destroy objects and add chores.
  for (; !chores_.empty(); chores_.pop_front()) chores_.front()();
}

Turn::Turn(const Context& context) : turns_(device_of(context).turns()) { turns_.take(); }

}  // namespace krait::detail
