#pragma once

#include <chrono>
#include <string_view>

namespace krait::detail {

// A line on standard error that long work keeps rewriting, and wipes when it ends. Short work never shows it.
class StatusLine {
 public:
  enum class Mode { hidden, shown };

  explicit StatusLine(Mode mode) : mode_(mode) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  bool due() const { return mode_ == Mode::shown && Clock::now() >= next_; }
  void show(std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  Mode mode_;
  bool written_ = false;
  Clock::time_point next_ = Clock::now() + std::chrono::milliseconds(500);
};

}  // namespace krait::detail
