#include "executor.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "exec/backends.hpp"

namespace krait::detail::replay {
namespace {

class Tape final : public Recording {
 public:
  explicit Tape(const int* gate) : gate_(gate) {}

  std::vector<std::function<void()>>& steps() { return steps_; }

  bool replay() override {
    for (const auto& step : steps_) step();
    return std::exchange(was_closed_, *gate_ != 0);
  }

  void finish() override { was_closed_ = false; }

 private:
  const int* gate_;
  bool was_closed_ = false;
  std::vector<std::function<void()>> steps_;
};

}  // namespace

void ReplayQueue::submit(long Counts::*counter, std::function<void()> work) {
  auto gated = [this, counter, closed = gate(), work = std::move(work)] {
    if (closed != nullptr && *closed != 0) return;
    ++(counts_.*counter);
    work();
  };
  if (tape_) {
    tape_->emplace_back(std::move(gated));
  } else {
    gated();
  }
}

void ReplayQueue::queue_copy(void* to, const void* from, std::size_t bytes) {
  const Gate open(*this, nullptr);
  submit(&Counts::kernels, [=] { std::memcpy(to, from, bytes); });
}

void ReplayQueue::zero(void* block, std::size_t bytes) {
  const Gate open(*this, nullptr);
  if (bytes > 0) submit(&Counts::kernels, [=] { std::memset(block, 0, bytes); });
}

void ReplayQueue::wait() {
  refuse_while_recording("waited");
  ++counts_.waits;
}

void* ReplayQueue::acquire(std::size_t bytes, Memory where) {
  refuse_while_recording("allocated");

  void* block = Device::acquire(bytes, where);
  if (block && where == Memory::backend) blocks_.emplace(static_cast<const std::byte*>(block), bytes);
  return block ? std::memset(block, 0xff, bytes) : nullptr;
}

void ReplayQueue::release(void* block, std::size_t bytes, Memory where) noexcept {
  blocks_.erase(static_cast<const std::byte*>(block));
  Device::release(block, bytes, where);
}

std::string ReplayQueue::why_not_in(MemorySpace space, const void* pointer) const {
  const auto* address = static_cast<const std::byte*>(pointer);
  const auto after = blocks_.upper_bound(address);
  const bool on_device = after != blocks_.begin() && address < std::prev(after)->first + std::prev(after)->second;
  if (on_device == (space == MemorySpace::device)) return "";
  return on_device ? "a device pointer was given as a host pointer" : "a host pointer was given as a device pointer";
}

void ReplayQueue::refuse_while_recording(const char* action) const {
  if (tape_) fail("a loop's body {} while it was being recorded", action);
}

std::unique_ptr<Recording> ReplayQueue::record(const std::function<void()>& body) {
  auto tape = std::make_unique<Tape>(gate());
  ++counts_.recordings;
  tape_ = &tape->steps();
  body();
  tape_ = nullptr;
  return tape;
}

Counts counts(const Device& device) {
  Counts so_far = dynamic_cast<const Executor&>(device).counts();
  so_far.allocations = device.allocations();
  return so_far;
}

std::unique_ptr<Device> open(const Communicator& comm, const Placement& /*placement*/,
                             const GpuResources& /*resources*/) {
  return std::make_unique<Executor>(comm);
}

}  // namespace krait::detail::replay
