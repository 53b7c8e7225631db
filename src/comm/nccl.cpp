#include "comm/nccl.hpp"

#include <fmt/format.h>
#include <nccl.h>

#include <krait/error.hpp>

#include "core/shared_library.hpp"

namespace krait::detail {
namespace {

struct Library : SharedLibrary {
  Library() : SharedLibrary("libnccl.so.2") {}

  decltype(&ncclGetErrorString) describe = find<decltype(describe)>("ncclGetErrorString");
  decltype(&ncclGetLastError) last_error = find<decltype(last_error)>("ncclGetLastError");
  decltype(&ncclGetUniqueId) new_id = find<decltype(new_id)>("ncclGetUniqueId");
  decltype(&ncclCommInitRank) join = find<decltype(join)>("ncclCommInitRank");
  decltype(&ncclCommDestroy) destroy = find<decltype(destroy)>("ncclCommDestroy");
  decltype(&ncclGroupStart) start_group = find<decltype(start_group)>("ncclGroupStart");
  decltype(&ncclGroupEnd) end_group = find<decltype(end_group)>("ncclGroupEnd");
  decltype(&ncclSend) send = find<decltype(send)>("ncclSend");
  decltype(&ncclRecv) receive = find<decltype(receive)>("ncclRecv");
  decltype(&ncclAllReduce) all_reduce = find<decltype(all_reduce)>("ncclAllReduce");
};

const Library& nccl() {
  static const Library library;
  return library;
}

void check(ncclResult_t status, const char* action) {
  if (status == ncclSuccess) return;
  throw Error(fmt::format("NCCL failed in {}: {}. {}", action, nccl().describe(status), nccl().last_error(nullptr)),
              Error::Kind::system);
}

}  // namespace

std::string Nccl::why_absent() { return nccl().fault(); }

Nccl::Nccl(const Communicator& comm) : comm_(comm) {
  ncclUniqueId id{};
  comm.share_errors([&] {
    if (comm.rank() == 0) check(nccl().new_id(&id), "starting");
  });
  id = comm.broadcast(id, 0);
  comm.share_errors_or_abort([&] {
    ncclComm_t handle = nullptr;
    check(nccl().join(&handle, comm.size(), id, comm.rank()), "starting");
    handle_.reset(handle, nccl().destroy);
  });
}

void Nccl::exchange(const Messages& messages, CUstream_st* stream) const {
  const auto& [sends, outgoing, receives, incoming, bytes] = messages;
  comm_.count(messages);
  check(nccl().start_group(), "an exchange");
  for (const auto& [rank, first, count] : receives) {
    std::byte* to = static_cast<std::byte*>(incoming) + first * bytes;
    check(nccl().receive(to, count * bytes, ncclChar, rank, handle_.get(), stream), "an exchange");
  }
  for (const auto& [rank, first, count] : sends) {
    const std::byte* from = static_cast<const std::byte*>(outgoing) + first * bytes;
    check(nccl().send(from, count * bytes, ncclChar, rank, handle_.get(), stream), "an exchange");
  }
  check(nccl().end_group(), "an exchange");
}

void Nccl::sum(Reals values, CUstream_st* stream) const {
  comm_.count_reduction();
  check(nccl().all_reduce(values.data, values.data, values.count, values.are_doubles ? ncclDouble : ncclFloat, ncclSum,
                          handle_.get(), stream),
        "a sum");
}

}  // namespace krait::detail
