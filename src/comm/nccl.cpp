#include "comm/nccl.hpp"

#include <fmt/format.h>
#include <nccl.h>

#include <krait/error.hpp>
#include <utility>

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
  decltype(&ncclCommAbort) abort = find<decltype(abort)>("ncclCommAbort");
  decltype(&ncclCommGetAsyncError) later_error = find<decltype(later_error)>("ncclCommGetAsyncError");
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

std::string message_for(ncclResult_t status, const char* action) {
  const std::string_view detail = nccl().last_error(nullptr);
  return fmt::format("NCCL failed in {}: {}{}{}", action, nccl().describe(status), detail.empty() ? "" : ". ", detail);
}

void check(ncclResult_t status, const char* action) {
  if (status != ncclSuccess) throw Error(message_for(status, action), Error::Kind::system);
}

}  // namespace

std::string Nccl::why_absent() { return nccl().fault(); }

Nccl::Nccl(const Communicator& comm) : comm_(comm) {
  ncclUniqueId id{};
  comm.share_errors([&] {
    if (comm.rank() == 0) check(nccl().new_id(&id), "starting");
  });
  id = comm.broadcast(id, 0);
  comm.share_errors_or_abort([&] { check(nccl().join(&handle_, comm.size(), id, comm.rank()), "starting"); });
}

Nccl::~Nccl() {
  if (handle_) nccl().destroy(handle_);
}

std::string Nccl::fault() const {
  ncclResult_t status = ncclSuccess;
  nccl().later_error(handle_, &status);
  return status == ncclSuccess || status == ncclInProgress ? "" : message_for(status, "a message");
}

void Nccl::abort() { nccl().abort(std::exchange(handle_, nullptr)); }

void Nccl::exchange(const Messages& messages, CUstream_st* stream) const {
  const auto& [sends, outgoing, receives, incoming, bytes] = messages;
  comm_.count(messages);
  check(nccl().start_group(), "an exchange");
  for (const auto& [rank, first, count] : receives) {
    std::byte* to = static_cast<std::byte*>(incoming) + first * bytes;
    check(nccl().receive(to, count * bytes, ncclChar, rank, handle_, stream), "an exchange");
  }
  for (const auto& [rank, first, count] : sends) {
    const std::byte* from = static_cast<const std::byte*>(outgoing) + first * bytes;
    check(nccl().send(from, count * bytes, ncclChar, rank, handle_, stream), "an exchange");
  }
  check(nccl().end_group(), "an exchange");
}

void Nccl::sum(Reals values, CUstream_st* stream) const {
  comm_.count_reduction();
  check(nccl().all_reduce(values.data, values.data, values.count, values.are_doubles ? ncclDouble : ncclFloat, ncclSum,
                          handle_, stream),
        "a sum");
}

}  // namespace krait::detail
