// The Communicator of a build without MPI, in which every process is a job of one rank.
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "comm/communicator.hpp"

namespace krait::detail {
namespace {

[[noreturn]] void fail_without_mpi() { throw Error("this Krait was built without MPI"); }

}  // namespace

struct Communicator::Handles {};

Communicator::Communicator(std::unique_ptr<Handles> handles) : handles_(std::move(handles)) {}
Communicator::~Communicator() = default;

std::unique_ptr<Communicator> Communicator::self() { return std::make_unique<Communicator>(nullptr); }
std::unique_ptr<Communicator> Communicator::world() { return self(); }
std::unique_ptr<Communicator> Communicator::node() const { return self(); }
std::unique_ptr<Communicator> Communicator::split(int colour) const { return colour < 0 ? nullptr : self(); }

std::unique_ptr<Communicator> Communicator::from_fortran_handle(long /*handle*/) { fail_without_mpi(); }
long Communicator::fortran_handle() const { fail_without_mpi(); }
long Communicator::fortran_handle_of_self() { fail_without_mpi(); }

int Communicator::world_rank() { return 0; }
bool Communicator::can_send() { return true; }
bool Communicator::is_cuda_aware() { return false; }
bool Communicator::allows_threads() { return true; }

// Under a launcher, other processes may want the machine's other GPUs.
bool Communicator::is_whole_job() const { return false; }

std::string Communicator::host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size());
  return name.data();
}

void Communicator::barrier() const {}
int Communicator::await(int signal) const { return signal; }
void Communicator::make_progress() const {}
int Communicator::least(int value) const { return value; }
std::optional<int> Communicator::least_within(double /*seconds*/, int value) const { return value; }
bool Communicator::lower_rank_is_aborting() const { return false; }
void Communicator::end_job(int status) { std::_Exit(status); }

void Communicator::sum(Reals /*values*/) const {}
void Communicator::start_sum(Reals /*values*/) const {}
void Communicator::finish_sum(Reals /*values*/) const {}
void Communicator::allreduce_bytes(void* /*value*/, std::size_t /*bytes*/, Adder /*add*/) const {}
void Communicator::broadcast_bytes(void* /*data*/, std::size_t /*bytes*/, int /*root*/) const {}

void Communicator::allgather_bytes(const void* value, std::size_t bytes, void* all) const {
  std::memcpy(all, value, bytes);
}

void Communicator::sparse_alltoall_bytes(const std::vector<Parcel>& parcels, std::size_t item_bytes,
                                         const std::function<void*(int, std::size_t)>& make_room) const {
  for (const Parcel& parcel : parcels) std::memcpy(make_room(0, parcel.count), parcel.items, parcel.count * item_bytes);
}

void Communicator::start_exchange(const Messages& messages) const {
  count(messages);
  if (messages.bytes_out() > 0) std::memcpy(messages.incoming, messages.outgoing, messages.bytes_out());
}

void Communicator::finish_exchange() const {}

}  // namespace krait::detail
