#pragma once

#include <span>
#include <string>

#include "comm/communicator.hpp"

struct CUstream_st;
struct ncclComm;

namespace krait::detail {

// An NCCL communicator. The rank's GPU must be current in every call, and all work is queued on the given stream.
class Nccl {
 public:
  // Not collective. Why NCCL cannot be loaded, or empty if it can.
  static std::string why_absent();

  // Collective.
  explicit Nccl(const Communicator& comm);
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl();

  void exchange(const Messages& messages, CUstream_st* stream) const;
  void sum(Reals values, CUstream_st* stream) const;

  // Not collective. NCCL finds a fault of the network later than the call that it hits. Empty while there is none.
  std::string fault() const;

  // Not collective. Stops the work that is under way, and ends the communicator. It may hang if the GPU has.
  void abort();

 private:
  const Communicator& comm_;
  ncclComm* handle_ = nullptr;
};

}  // namespace krait::detail
