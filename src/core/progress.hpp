#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "core/status_line.hpp"

namespace krait::detail {

// Watches the set-up that this thread runs while the object lives: shows its stage, and notices when its time is up.
// A library call can take minutes, so a second thread does the watching. It starts with the first stage, and only if
// there is a line to show or a limit to keep.
class Progress {
 public:
  Progress(StatusLine::Mode mode, double seconds_left, const std::atomic<bool>* interrupt);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // These do nothing if no Progress lives.

  static void stage(std::string text);

  // Throws FailedSetUp if the time is up. Each rank has its own clock, so call it inside share_errors().
  static void check();

  // Turns nonzero when the time is up, for a library that can poll it. It may be null.
  static const std::atomic<int>* alarm();

 private:
  void watch(const std::stop_token& stop);

  StatusLine::Mode mode_;
  double seconds_left_;
  const std::atomic<bool>* interrupt_;  // May be null. Raised, it counts as the time being up.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress* outer_;
  std::atomic<int> is_late_ = 0;
  std::mutex mutex_;
  std::string stage_;
  std::jthread watcher_;
};

}  // namespace krait::detail
