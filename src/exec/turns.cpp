#include "exec/turns.hpp"

#include <utility>

#include "core/fail.hpp"
#include "exec/runtime.hpp"

namespace krait::detail {
namespace {

std::recursive_mutex& turn_at_mpi() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

std::unique_lock<std::recursive_mutex> take_turn_at_mpi() {
  if (Communicator::allows_threads()) return {};
  if (std::unique_lock turn(turn_at_mpi(), std::try_to_lock); turn) return turn;
  fail(
      "another thread is using Krait, and MPI allows one at a time; start it by MPI_Init_thread with "
      "MPI_THREAD_MULTIPLE");
}

void Turns::give_back() {
  if (!Communicator::allows_threads()) turn_at_mpi().unlock();
  turn_.unlock();
}

void Turns::wait_and_take() {
  turn_.lock();
  if (!Communicator::allows_threads()) turn_at_mpi().lock();
}

void Turns::take() {
  if (!turn_.try_lock()) {
    const std::lock_guard tidying(tidying_);  // A destructor holds the turn only briefly, so wait for it.
    if (!turn_.try_lock()) {
      fail("another thread is using this Context; a Context and its objects serve one thread at a time");
    }
  }
  std::unique_lock turn(turn_, std::adopt_lock);
  take_turn_at_mpi().release();
  turn.release();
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
