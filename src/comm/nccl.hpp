#pragma once

#include <memory>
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

  void exchange(const Messages& messages, CUstream_st* stream) const;
  void sum(Reals values, CUstream_st* stream) const;

 private:
  const Communicator& comm_;
  std::shared_ptr<ncclComm> handle_;
};

}  // namespace krait::detail
