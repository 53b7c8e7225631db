#include "core/progress.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <utility>

#include "core/failure.hpp"

namespace krait::detail {
namespace {

thread_local Progress* current_progress = nullptr;

// A set-up that is quicker than this is never interrupted.
constexpr std::chrono::milliseconds tick{200};

}  // namespace

Progress::Progress(StatusLine::Mode mode, double seconds_left, const std::atomic<bool>* interrupt)
    : mode_(mode), seconds_left_(seconds_left), interrupt_(interrupt), outer_(std::exchange(current_progress, this)) {}

Progress::~Progress() { current_progress = outer_; }

void Progress::stage(std::string text) {
  Progress* progress = current_progress;
  if (!progress || (progress->mode_ == StatusLine::Mode::hidden && std::isinf(progress->seconds_left_))) return;
  const std::lock_guard lock(progress->mutex_);
  progress->stage_ = std::move(text);
  if (!progress->watcher_.joinable()) progress->watcher_ = std::jthread(std::bind_front(&Progress::watch, progress));
}

void Progress::check() {
  const Progress* progress = current_progress;
  if (progress && (progress->is_late_ != 0 || (progress->interrupt_ && *progress->interrupt_)))
    throw FailedSetUp({Failure::Cause::out_of_time});
}

const std::atomic<int>* Progress::alarm() { return current_progress ? &current_progress->is_late_ : nullptr; }

void Progress::watch(const std::stop_token& stop) {
  StatusLine line(mode_);
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  while (!sleeper.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    if (seconds >= seconds_left_) is_late_ = 1;
    if (line.due()) line.show(fmt::format("{}: {:.0f} s", stage_, seconds));
  }
}

}  // namespace krait::detail
