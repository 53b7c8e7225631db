#include "exec/transport.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "exec/event_log.hpp"

namespace krait::detail {
namespace {

// MPI, which the host drives. On a GPU, messages pass through one persistent buffer, in pinned or in plain device
// memory: MPI cannot map the pool's blocks into other processes, and registers each new address at some cost.
class MpiTransport final : public Transport {
 public:
  MpiTransport(Device& device, Memory area) : device_(device), comm_(device.comm()), kind_of_area_(area) {}

  std::string describe() const override {
    if (kind_of_area_ == Memory::exposed) return "cuda_aware (MPI, on device memory)";
    return is_direct() ? "host (MPI)" : "host (MPI, staged through pinned memory)";
  }

  bool can_be_recorded() const override { return false; }

  void reserve(std::size_t bytes) override {
    if (is_direct() || bytes <= area_.size()) return;
    area_ = Buffer<std::byte>(device_, std::bit_ceil(std::max<std::size_t>(bytes, 1 << 20)), "messages", kind_of_area_);
  }

  void start_exchange(const Messages& messages) override {
    if (is_direct()) return comm_.start_exchange(messages);
    device_.branch();
    device_.copy_aside(area_.data(), messages.outgoing, messages.bytes_out());
  }

  // The host waits only here, after the GPU's local work is queued.
  void finish_exchange(const Messages& messages) override {
    if (is_direct()) return comm_.finish_exchange();
    Messages staged = messages;
    staged.outgoing = area_.data();
    staged.incoming = area_.data() + messages.bytes_out();
    device_.after_branch([&] {
      comm_.start_exchange(staged);
      comm_.finish_exchange();
    });
    device_.copy_aside(messages.incoming, staged.incoming, messages.bytes_in());
    device_.merge();
  }

  Memory memory_for_sums() const override { return Memory::staging; }

  void sum(Reals values) override {
    device_.wait();
    comm_.sum(values);
  }

  void start_sum(Reals values) override {
    device_.wait();
    comm_.start_sum(values);
  }

  void finish_sum(Reals values) override { comm_.finish_sum(values); }

 private:
  bool is_direct() const { return device_.computes_in_host_memory(); }

  Device& device_;
  const Communicator& comm_;
  Memory kind_of_area_;
  Buffer<std::byte> area_;
};

// NCCL refuses ranks that share a GPU, unless they claim different machines. A CUDA-aware MPI is used only on request:
// it can claim support and still crash, if the launcher has picked a network layer that is not.
std::unique_ptr<Transport> safe_transport(Device& device) {
  const Communicator& comm = device.comm();
  const bool seems_shared = device.placement().shares_gpu && std::getenv("NCCL_HOSTID") == nullptr;
  const bool suits_nccl = device.backend() == Backend::cuda && !seems_shared;
  if (comm.allreduce(suits_nccl && device.why_no_nccl().empty() ? 0 : 1) == 0) {
    try {
      return device.open_nccl();
    } catch (const SharedError& error) {
      if (comm.rank() == 0) warn(fmt::format("using -transport host, since {}", error.what()));
    }
  }
  return std::make_unique<MpiTransport>(device, Memory::staging);
}

}  // namespace

void Transport::sum_while(const Communicator& comm, Reals values, const std::function<void()>& meanwhile) {
  start_sum(values);
  try {
    comm.abort_on_lone_error(meanwhile);
  } catch (...) {
    finish_sum(values);
    throw;
  }
  finish_sum(values);
}

std::unique_ptr<Transport> open_transport(Device& device, std::string_view request) {
  if (request.empty()) return device.comm().size() > 1 ? safe_transport(device) : nullptr;
  if (request == "host") return std::make_unique<MpiTransport>(device, Memory::staging);
  device.comm().share_errors([&] {
    const std::string lack = device.computes_in_host_memory() ? "it moves a GPU's memory, and the back end is the CPU"
                             : request == "nccl"              ? device.why_no_nccl()
                             : device.backend() == Backend::cuda && !Communicator::is_cuda_aware()
                                 ? "this MPI does not say that it is CUDA-aware"
                                 : "";
    if (!lack.empty()) fail("-transport {} is not available: {}", request, lack);
  });
  return request == "nccl" ? device.open_nccl() : std::make_unique<MpiTransport>(device, Memory::exposed);
}

}  // namespace krait::detail
