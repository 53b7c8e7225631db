#pragma once

#include <atomic>
#include <csignal>

namespace krait::python {

// While it lives, Ctrl-C raises a flag, and still reaches Python, which throws once the solve has returned. Python's
// own handler only notes the signal for later. It is for the main thread, and they may nest.
class CatchInterrupt {
 public:
  explicit CatchInterrupt(std::atomic<bool>& flag);
  CatchInterrupt(const CatchInterrupt&) = delete;
  CatchInterrupt& operator=(const CatchInterrupt&) = delete;
  ~CatchInterrupt();

 private:
  std::atomic<bool>* outer_;
};

}  // namespace krait::python
