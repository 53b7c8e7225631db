// A Context serves one thread at a time. Each public call takes a Turn, which keeps a second thread out.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <krait/context.hpp>
#include <mutex>

#include "core/no_traps.hpp"

namespace krait::detail {

// Unless MPI allows several threads at once, all Contexts share this lock too. It throws where it would wait.
std::unique_lock<std::recursive_mutex> take_turn_at_mpi();

// The recursive lock of one Device. The thread that has the turn may take it again, as a callback does.
class Turns {
 public:
  // Throws if another thread has it.
  void take();
  void give_back();

  // Blocks. It is for a thread that paused its turn within a call, and has to finish that call.
  void wait_and_take();

  // For destructors, which can neither throw nor wait: the other thread may be waiting for theirs. Does the chore now,
  // or if another thread has the turn, leaves it to the next that takes one. A chore must not hold the Context.
  template <class Chore>
  void do_or_leave(const Chore& chore) noexcept {
    const std::lock_guard tidying(tidying_);
    if (const std::unique_lock turn(turn_, std::try_to_lock); turn) {
      catch_up();
      return chore();
    }
    try {
      chores_.emplace_back(chore);
      has_chores_ = true;
    } catch (const std::bad_alloc&) {
      return;  // Leaking the block is the least harmful way out.
    }
  }

  // Does the chores that were left, in their order. For the thread that has the turn, or the last that is left.
  void catch_up() noexcept;

 private:
  std::recursive_mutex turn_;
  std::recursive_mutex tidying_;  // Guards the chores, and is held for as long as a destructor has the turn.
  std::deque<std::function<void()>> chores_;
  std::atomic<bool> has_chores_ = false;
};

class Turn {
 public:
  explicit Turn(const Context& context);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { turns_.give_back(); }

  // While a Pause lives, this Turn keeps no thread out. An outer one still does.
  class Pause {
   public:
    explicit Pause(const Turn& turn) : turns_(turn.turns_) { turns_.give_back(); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { turns_.wait_and_take(); }

   private:
    Turns& turns_;
    NoTraps::Pause traps_;
  };

 private:
  NoTraps no_traps_;
  Turns& turns_;
};

}  // namespace krait::detail
