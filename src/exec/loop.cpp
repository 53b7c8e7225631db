#include "exec/loop.hpp"

#include "exec/event_log.hpp"
#include "exec/transport.hpp"

namespace krait::detail {
namespace {

// A batch spreads the cost of a graph launch over several short passes. Long passes gain nothing by it, and cuSPARSE,
// which ignores the gate, would run the surplus ones in full.
constexpr Local rows_of_a_long_pass = 1 << 20;

}  // namespace

Loop::Loop(Device& device, const int* stop, Local rows, Body body)
    : device_(device),
      stop_(stop),
      batch_(body == Body::many_kernels   ? 1
             : rows < rows_of_a_long_pass ? largest_batch
                                          : 2) {}

void Loop::run(Mode mode, int count, const std::function<void()>& body, const std::function<void()>& between) {
  // The host times events, and drives MPI. A recording can do neither.
  const bool may_overrun = mode == Mode::recorded && !(device_.log() && device_.log()->measures());
  const bool replays = may_overrun && (!device_.transport() || device_.transport()->can_be_recorded());
  const auto run_once = [&] {
    {
      const Device::Gate gate(device_, stop_);
      body();
    }
    between();
  };
  if (replays && !has_begun_) {
    // Until a pass has run, cuSPARSE would read vectors that nothing has written.
    if (device_.read(stop_) != 0) return;
    has_begun_ = true;
    // The GPU works on the first pass while the host records the others. But recording can block on that pass, and
    // the host would then not see a fault in one of its messages.
    if (!device_.transport()) run_once(), --count;
  }
  if (replays && !recording_) {
    const Device::Gate gate(device_, stop_);
    recording_ = device_.record([&] {
      for (int pass = 0; pass < batch_; ++pass) body();
    });
  }
  if (replays && recording_) {
    for (int queued = 0; queued < count && !recording_->replay(); queued += batch_) between();
    recording_->finish();
    return;
  }
  // On a GPU, each read of the flag is one more synchronisation.
  const int between_looks = may_overrun && batch_ > 1 && !device_.computes_in_host_memory() ? largest_batch : 1;
  for (int pass = 0; pass < count && (pass % between_looks != 0 || device_.read(stop_) == 0); ++pass) run_once();
  device_.wait();
}

}  // namespace krait::detail
