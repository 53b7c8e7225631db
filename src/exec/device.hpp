#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <krait/context.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "comm/placement.hpp"
#include "exec/portable.hpp"
#include "exec/turns.hpp"

namespace krait::detail {

enum class Backend { cpu, cuda, replay };

enum class Memory {
  backend,  // Where kernels work.
  staging,  // On the host, where kernels can reach it too: for messages.
  exposed,  // On the back end, in a block of its own that MPI can map into other processes.
  host,
};

class EventLog;
class Group;
class Transport;

template <class Item>
class Buffer;

// Kernels that were recorded once to run many times, such as a CUDA graph.
class Recording {
 public:
  virtual ~Recording() = default;

  // Queues the kernels again. Returns whether the previous replay ended with the gate closed. All ranks get the same
  // answer.
  virtual bool replay() = 0;

  // Waits for the replays so far, after which the gate may be opened again.
  virtual void finish() = 0;
};

// What code that is compiled once sees of a back end: its memory and its queue of work, which runs in order.
// Each back end's Executor adds the verbs that launch kernels.
class Device {
 public:
  Device(Backend backend, const Communicator& comm, const Placement& placement)
      : backend_(backend), comm_(&comm), placement_(placement) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  Backend backend() const { return backend_; }
  const Communicator& comm() const { return *comm_; }
  virtual std::string hardware() const = 0;
  const Placement& placement() const { return placement_; }
  virtual CUstream_st* stream() const { return nullptr; }

  // Runs calls of a library that takes the GPU from the thread's state.
  virtual void with_gpu_current(const std::function<void()>& calls) const { calls(); }

  // Says why this back end cannot use a user's pointer as one into `space`. Empty if it can.
  virtual std::string why_not_in(MemorySpace space, const void* pointer) const;

  // A front computes on the host, for a rank whose GPU is driven by its Group. Otherwise the group is null.
  Group* group() const { return group_; }
  void stand_in_front_of(Group* group) { group_ = group; }

  // The Device that reaches a user's device arrays: this one, unless it is a front.
  Device& card();

  Turns& turns() { return *turns_; }
  void share_turns_with(const Device& other) { turns_ = other.turns_; }

  // The threads for loops on the host.
  int threads() const { return placement_.threads; }

  // Null if sums and products need no messages.
  Transport* transport() const { return transport_; }
  void set_transport(Transport* transport) { transport_ = transport; }

  // open_nccl() is collective, and may be called only if why_no_nccl() is empty.
  virtual std::string why_no_nccl() const { return "this Krait was built without NCCL"; }
  virtual std::unique_ptr<Transport> open_nccl();

  // Uninitialised. Throws if there is no room, with `purpose` in the message.
  void* allocate(std::size_t bytes, Memory where, const char* purpose);
  void deallocate(void* block, std::size_t bytes, Memory where) noexcept;

  // Lengthens a block of Memory::backend without copying it, if the system can. Else it returns null.
  void* try_to_grow(void* block, std::size_t bytes, std::size_t new_bytes);

  // Speeds up copies to and from a block of host memory, for as long as the result lives.
  virtual std::shared_ptr<void> pin(void* /*block*/, std::size_t /*bytes*/) { return nullptr; }

  // The replay back end is neither of these.
  bool is_gpu() const { return backend_ == Backend::cuda; }
  bool computes_in_host_memory() const { return backend_ == Backend::cpu; }

  virtual std::size_t free_bytes() const;  // Of Memory::backend.
  std::size_t held_bytes() const { return bytes_; }
  std::size_t peak_bytes() const { return peak_bytes_; }
  void reset_peak() { peak_bytes_ = bytes_; }
  long allocations() const { return allocations_; }
  long kernels() const { return kernels_; }

  // Counts host memory that a library has taken, or with a negative number, has given back. Like deallocate(), it needs
  // no Turn.
  void count_host_bytes(std::ptrdiff_t bytes);

  // Copying and zeroing are queued, and ignore the gate. A source in Memory::host, or on the stack, may be reused at
  // once.
  void copy(void* to, const void* from, std::size_t bytes);
  virtual void zero(void* block, std::size_t bytes) = 0;

  virtual void wait() = 0;

  // A second stream, for messages. branch() lets it start after all work so far, and merge() has later work wait
  // for it. after_branch() waits for the branch alone, and then runs host code that may touch the back end's memory.
  virtual void branch() {}
  void copy_aside(void* to, const void* from, std::size_t bytes);
  virtual void after_branch(const std::function<void()>& work) { work(); }
  virtual void merge() {}

  template <class Value>
  Value read(const Value* on_backend) {
    Value value;
    copy(&value, on_backend, sizeof value);
    wait();
    return value;
  }

  // For set-up; all but scan() wait. The defaults, in primitives.cpp, work on the host.

  // Turns `n` counts into offsets, which take one place more. Returns the total, and throws if it is too large. A
  // GPU adds in 32 bits, so a caller whose total could pass 2^32 checks that first.
  Offset counts_to_offsets(Offset* counts, Local n);

  // The same, but it does not wait for the total.
  virtual void scan(Offset* counts, Local n);

  // A stable sort, which returns the original index of each key. Each key >> low_bits is below `groups`.
  virtual Buffer<Offset> sort(Buffer<std::uint64_t>& keys, int low_bits, std::int64_t groups);

  // Null unless -log_view or -log_nvtx is given.
  EventLog* log() const { return log_; }
  void set_log(EventLog* log) { log_ = log; }

  // Named ranges for a profiler.
  virtual void begin_range(const char* /*name*/) {}
  virtual void end_range() {}

  // Records the kernels that `body` launches, which are under a gate. Null if this back end only runs them at once.
  virtual std::unique_ptr<Recording> record(const std::function<void()>& /*body*/) { return nullptr; }

  // While a Gate lives, each kernel launched does nothing if, when its turn comes, the flag `*closed` is nonzero.
  // An inner Gate replaces the outer one.
  class Gate {
   public:
    Gate(Device& device, const int* closed) : device_(device), outer_(std::exchange(device.gate_, closed)) {}
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() { device_.gate_ = outer_; }

   private:
    Device& device_;
    const int* outer_;
  };

  const int* gate() const { return gate_; }

  // While an Alone lives, sums and messages stay on this rank: for work on the objects of a Context of one rank that
  // shares this Device.
  class Alone {
   public:
    Alone(Device& device, const Communicator& self)
        : device_(device),
          comm_(std::exchange(device.comm_, &self)),
          transport_(std::exchange(device.transport_, nullptr)) {}
    Alone(const Alone&) = delete;
    Alone& operator=(const Alone&) = delete;
    ~Alone() { device_.comm_ = comm_, device_.transport_ = transport_; }

   private:
    Device& device_;
    const Communicator* comm_;
    Transport* transport_;
  };

 protected:
  virtual void queue_copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void queue_copy_aside(void* to, const void* from, std::size_t bytes) { queue_copy(to, from, bytes); }
  void count_kernel() { ++kernels_; }

  // Null if there is no room.
  virtual void* acquire(std::size_t bytes, Memory where);
  virtual void release(void* block, std::size_t bytes, Memory where) noexcept;

 private:
  bool counts(Memory where) const { return where == Memory::backend || computes_in_host_memory(); }

  Backend backend_;
  const Communicator* comm_;
  Placement placement_;
  std::shared_ptr<Turns> turns_ = std::make_shared<Turns>();
  Group* group_ = nullptr;
  Transport* transport_ = nullptr;
  const int* gate_ = nullptr;
  std::size_t bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  long allocations_ = 0;
  long kernels_ = 0;
  EventLog* log_ = nullptr;
};

}  // namespace krait::detail
