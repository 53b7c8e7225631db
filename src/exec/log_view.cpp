// The report of an EventLog.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "exec/buffer.hpp"
#include "exec/event_log.hpp"

namespace krait::detail {
namespace {

struct NamedTally {
  std::array<char, 32> name;
  Tally tally;
};

// Rank 0 gets all events: the most calls, time, reductions and memory of any rank, and the sums of the rest.
std::map<std::string, Tally> over_ranks(const EventLog& log) {
  std::vector<NamedTally> mine;
  for (const auto& [name, tally] : log.tallies()) {
    mine.push_back({{}, tally});
    name.copy(mine.back().name.data(), mine.back().name.size() - 1);
  }
  const Communicator& comm = log.device().comm();
  const ItemsByRank<NamedTally> own{{0, mine}};
  std::map<std::string, Tally> all;
  for (const auto& [rank, events] : comm.can_send() ? comm.sparse_alltoall(own) : own) {
    for (const auto& [name, part] : events) {
      Tally& sum = all[name.data()];
      sum = {std::max(sum.calls, part.calls),      std::max(sum.seconds, part.seconds),        sum.bytes + part.bytes,
             sum.messages + part.messages,         std::max(sum.reductions, part.reductions),  sum.copies + part.copies,
             sum.copied_bytes + part.copied_bytes, std::max(sum.peak_memory, part.peak_memory)};
    }
  }
  return all;
}

std::string line_of(const std::string& name, const Tally& tally, double bandwidth) {
  const bool has_share = tally.bytes > 0 && tally.seconds > 0 && bandwidth > 0;
  const std::string share = has_share ? fmt::format("{:.0f}%", 100 * tally.bytes / bandwidth / tally.seconds) : "-";
  return fmt::format("{:<18}{:>8}{:>11.3e}{:>11.3e}{:>7}{:>10}{:>12}{:>8}{:>14.3e}{:>12.3e}\n", name, tally.calls,
                     tally.seconds, tally.bytes, share, tally.messages, tally.reductions, tally.copies,
                     tally.copied_bytes, double(tally.peak_memory));
}

}  // namespace

double copy_bandwidth(Device& device) {
  const std::size_t bytes = std::size_t{1} << (device.is_gpu() ? 28 : 26);
  constexpr int copies = 10;
  Buffer<std::byte> from, to;
  device.comm().share_errors([&] {
    from = Buffer<std::byte>(device, bytes, "measuring the bandwidth");
    to = Buffer<std::byte>(device, bytes, "measuring the bandwidth");
    from.zero();
    device.copy(to.data(), from.data(), bytes);
    device.wait();
  });
  const auto start = std::chrono::steady_clock::now();
  for (int copy = 0; copy < copies; ++copy) device.copy(to.data(), from.data(), bytes);
  device.wait();
  device.comm().barrier();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return 2.0 * copies * double(bytes) * device.comm().size() / time.count();
}

std::string log_view(EventLog& log) {
  if (!log.measures()) return {};
  Device& device = log.device();
  const Communicator& comm = device.comm();
  const std::map<std::string, Tally> events = over_ranks(log);
  const double bandwidth = comm.can_send() ? copy_bandwidth(device) : 0;
  std::string text = comm.can_send() ? fmt::format("Events on {} rank(s) ({}). The copy bandwidth is {:.1f} GB/s.\n",
                                                   comm.size(), device.hardware(), bandwidth / 1e9)
                                     : "Events on rank 0 alone, since MPI ended before the Context did.\n";
  text += fmt::format("{:<18}{:>8}{:>11}{:>11}{:>7}{:>10}{:>12}{:>8}{:>14}{:>12}\n", "Event", "Calls", "Seconds",
                      "Bytes", "Share", "Messages", "Reductions", "Copies", "Copied bytes", "Peak bytes");
  for (const auto& [name, tally] : events) text += line_of(name, tally, bandwidth);
  return text;
}

}  // namespace krait::detail
