#include "exec/event_log.hpp"

#include <algorithm>
#include <chrono>
#include <krait/error.hpp>

namespace krait::detail {

EventLog::EventLog(Device& device, Wishes wishes) : device_(device), wishes_(wishes) { device.set_log(this); }

Tally EventLog::totals_now() const {
  Tally now = totals_;
  now.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  now.messages = device_.comm().traffic().messages;
  now.reductions = device_.comm().traffic().reductions;
  return now;
}

void EventLog::begin(const char* name) {
  if (wishes_.view) {
    device_.wait();
    open_.push_back({&tallies_[name], totals_now()});
    totals_.peak_memory = device_.held_bytes();
  }
  if (wishes_.ranges) device_.begin_range(name);
}

void EventLog::end() noexcept {
  if (wishes_.ranges) device_.end_range();
  if (!wishes_.view) return;
  const auto [tally, start] = open_.back();
  open_.pop_back();
  try {
    device_.wait();
  } catch (const Error&) {
    return;  // The GPU has failed for good, which the next call reports.
  }
  const Tally now = totals_now();
  note_memory(start.peak_memory);
  ++tally->calls;
  if (std::ranges::count(open_, tally, &Open::tally) > 0) return;  // The outer call of the same event counts this one.
  tally->seconds += now.seconds - start.seconds;
  tally->bytes += now.bytes - start.bytes;
  tally->messages += now.messages - start.messages;
  tally->reductions += now.reductions - start.reductions;
  tally->copies += now.copies - start.copies;
  tally->copied_bytes += now.copied_bytes - start.copied_bytes;
  tally->peak_memory = std::max(tally->peak_memory, now.peak_memory);
}

void EventLog::note_memory(std::size_t held_bytes) { totals_.peak_memory = std::max(totals_.peak_memory, held_bytes); }

void EventLog::note_copy(const void* to, const void* from, std::size_t bytes) {
  if (!wishes_.view) return;
  const auto is_on_host = [&](const void* pointer) { return device_.why_not_in(MemorySpace::host, pointer).empty(); };
  if (is_on_host(to) == is_on_host(from)) return note_bytes(2 * double(bytes));
  ++totals_.copies;
  totals_.copied_bytes += double(bytes);
}

}  // namespace krait::detail
