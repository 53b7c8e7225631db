#pragma once

#include <chrono>
#include <string_view>

namespace krait::detail {

// A progress line on standard error, rewritten in place and erased at the end. It appears only after half a second.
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
