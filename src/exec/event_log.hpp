#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/host_memory.hpp"
#include "exec/device.hpp"

namespace krait::detail {

// The totals of an event's calls on one rank, nested events included.
struct Tally {
  std::int64_t calls = 0;
  double seconds = 0;
  double bytes = 0;  // Read plus written in back-end memory, by the kernels that count theirs.
  std::int64_t messages = 0;
  std::int64_t reductions = 0;
  std::int64_t copies = 0;  // Between the host and a GPU.
  double copied_bytes = 0;
  std::size_t peak_memory = 0;
};

// Keeps the tallies for -log_view, and opens the ranges for -log_nvtx. A Device has one only if either is given.
class EventLog {
 public:
  struct Wishes {
    bool view = false;
    bool ranges = false;
  };

  EventLog(Device& device, Wishes wishes);
  EventLog(const EventLog&) = delete;
  EventLog& operator=(const EventLog&) = delete;
  ~EventLog() { device_.set_log(nullptr); }

  Device& device() const { return device_; }
  bool measures() const { return wishes_.view; }
  const std::map<std::string_view, Tally>& tallies() const { return tallies_; }

  void begin(const char* name);
  void end() noexcept;

  void note_bytes(double bytes) { totals_.bytes += bytes; }
  void note_memory(std::size_t held_bytes);
  void note_copy(const void* to, const void* from, std::size_t bytes);

 private:
  struct Open {
    Tally* tally;
    Tally start;
  };

  Tally totals_now() const;

  Device& device_;
  Wishes wishes_;
  Tally totals_;  // Its peak is that since the innermost event began.
  std::vector<Open> open_;
  std::map<std::string_view, Tally> tallies_;
};

// Logs a scope by a string literal, with the bytes that its own kernels move. Out-of-memory errors cite the name too.
class Event {
 public:
  Event(const Device& device, const char* name, double bytes = 0)
      : log_(device.log()), outer_(std::exchange(current_activity, name)) {
    if (!log_) return;
    log_->begin(name);
    log_->note_bytes(bytes);
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    current_activity = outer_;
    if (log_) log_->end();
  }

 private:
  EventLog* log_;
  const char* outer_;
};

// Adds a kernel's bytes to the enclosing event.
inline void note_bytes(const Device& device, double bytes) {
  if (device.log()) device.log()->note_bytes(bytes);
}

// The bytes of so many passes over n items.
template <class Item>
double passes(double count, std::size_t n) {
  return count * double(n) * sizeof(Item);
}

// Collective. The table of -log_view; empty if the log does not measure.
std::string log_view(EventLog& log);

// Collective. Bytes read plus written in a second, as all ranks copy arrays too large for a cache.
double copy_bandwidth(Device& device);

}  // namespace krait::detail
