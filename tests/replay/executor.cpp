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

class QueuedMpi final : public Transport {
 public:
  explicit QueuedMpi(ReplayQueue& queue) : queue_(queue), comm_(queue.comm()) {}

  std::string describe() const override { return "nccl (a test's stand-in)"; }
  bool can_be_recorded() const override { return true; }
  Memory memory_for_sums() const override { return Memory::backend; }

  void start_exchange(const Messages& messages) override {
    queue_.queue([this, messages] { comm_.start_exchange(messages); });
  }
  void finish_exchange(const Messages& /*messages*/) override {
    queue_.queue([this] { comm_.finish_exchange(); });
  }
  void sum(Reals values) override {
    queue_.queue([this, values] { comm_.sum(values); });
  }
  void start_sum(Reals values) override {
    queue_.queue([this, values] { comm_.start_sum(values); });
  }
  void finish_sum(Reals values) override {
    queue_.queue([this, values] { comm_.finish_sum(values); });
  }

 private:
  ReplayQueue& queue_;
  const Communicator& comm_;
};

}  // namespace

std::unique_ptr<Transport> ReplayQueue::open_nccl() { return std::make_unique<QueuedMpi>(*this); }

void ReplayQueue::queue(std::function<void()> work) {
  if (tape_) {
    tape_->push_back(std::move(work));
  } else {
    work();
  }
}

void ReplayQueue::submit(long Counts::*counter, std::function<void()> work) {
  count_kernel();
  queue([this, counter, closed = gate(), work = std::move(work)] {
    if (closed != nullptr && *closed != 0) return;
    ++(counts_.*counter);
    work();
  });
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
  if (--faults_.wait == 0)
    comm().abort_on_lone_error([] { throw Error("the stand-in for a GPU has failed", Error::Kind::system); });
}

void* ReplayQueue::acquire(std::size_t bytes, Memory where) {
  refuse_while_recording("allocated");
  if (--faults_.allocation == 0) return nullptr;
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

Faults& faults(Device& device) { return dynamic_cast<Executor&>(device).faults(); }

Counts counts(const Device& device) {
  Counts so_far = dynamic_cast<const Executor&>(device).counts();
  so_far.allocations = device.allocations();
  return so_far;
}

std::unique_ptr<Device> open(const Communicator& comm, const Placement& placement, const GpuResources& /*resources*/) {
  return std::make_unique<Executor>(comm, placement);
}

}  // namespace krait::detail::replay
