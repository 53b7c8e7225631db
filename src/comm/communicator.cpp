#include "comm/communicator.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

#include "comm/handles.hpp"
#include "core/fail.hpp"
#include "core/no_traps.hpp"

namespace krait::detail {
namespace {

enum Tag { exchange_tag, delivery_tag_even, delivery_tag_odd };

bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

bool mpi_is_running() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0 && !mpi_has_ended();
}

// MPI cannot be initialised twice, so if Krait starts it, it runs until the process ends. Communicators share
// ownership, so a rank that calls exit() in mid-work skips MPI_Finalize, where it would deadlock.
struct OwnedMpi {
  OwnedMpi() {
    const NoTraps no_traps;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  }
  OwnedMpi(const OwnedMpi&) = delete;
  OwnedMpi& operator=(const OwnedMpi&) = delete;
  ~OwnedMpi() {
    if (!mpi_has_ended()) MPI_Finalize();
  }
};

int mpi_count(std::size_t count) {
  if (std::in_range<int>(count)) return static_cast<int>(count);
  throw Error(fmt::format("a message would hold {} items, which is more than MPI can count", count),
              Error::Kind::system);
}

// An MPI datatype for one item, so that counts are in items, not bytes, and fit MPI's int.
class ItemType {
 public:
  explicit ItemType(std::size_t bytes) {
    MPI_Type_contiguous(mpi_count(bytes), MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
  }
  ItemType(const ItemType&) = delete;
  ItemType& operator=(const ItemType&) = delete;
  ~ItemType() { MPI_Type_free(&type_); }

  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_{};
};

MPI_Datatype type_of(Reals values) { return values.are_doubles ? MPI_DOUBLE : MPI_FLOAT; }

template <class Test>
bool holds_within(double seconds, const Test& test) {
  const double end = MPI_Wtime() + seconds;
  for (int holds = 0; MPI_Wtime() < end;) {
    test(&holds);
    if (holds != 0) return true;
  }
  return false;
}

bool ends_within(double seconds, MPI_Request& request) {
  return holds_within(seconds, [&](int* done) { MPI_Test(&request, done, MPI_STATUS_IGNORE); });
}

}  // namespace

std::shared_ptr<void> hold_mpi() {
  if (mpi_has_ended()) fail("a Context cannot be made after MPI_Finalize");
  static const auto owned = mpi_is_running() ? nullptr : std::make_shared<OwnedMpi>();
  return owned;
}

std::unique_ptr<Communicator> Communicator::world() {
  auto handles = std::make_unique<Handles>();
  MPI_Comm_dup(MPI_COMM_WORLD, &handles->comm);
  return std::make_unique<Communicator>(std::move(handles));
}

std::unique_ptr<Communicator> Communicator::self() {
  auto handles = std::make_unique<Handles>();
  MPI_Comm_dup(MPI_COMM_SELF, &handles->comm);
  return std::make_unique<Communicator>(std::move(handles));
}

std::unique_ptr<Communicator> Communicator::from_fortran_handle(long handle) {
  auto handles = std::make_unique<Handles>();
  MPI_Comm given = MPI_Comm_f2c(static_cast<MPI_Fint>(handle));
  if (given == MPI_COMM_NULL) fail("a Context cannot join MPI_COMM_NULL");
  MPI_Comm_dup(given, &handles->comm);
  return std::make_unique<Communicator>(std::move(handles));
}

int Communicator::world_rank() {
  int rank = 0;
  if (mpi_is_running()) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

bool Communicator::can_send() { return mpi_is_running(); }

// Open MPI and MPICH have a query function, looked up at run time in case the MPI differs from the one built against.
// Cray MPICH and MVAPICH use environment variables.
bool Communicator::is_cuda_aware() {
  const auto is_on = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && std::string_view(value) == "1";
  };
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return (query != nullptr && query() != 0) || is_on("MPICH_GPU_SUPPORT_ENABLED") || is_on("MV2_USE_CUDA");
}

bool Communicator::allows_threads() {
  static const int level = [] {
    int provided = 0;
    MPI_Query_thread(&provided);
    return provided;
  }();
  return level == MPI_THREAD_MULTIPLE;
}

bool Communicator::is_whole_job() const {
  int all = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &all);
  return size_ == all;
}

long Communicator::fortran_handle() const { return MPI_Comm_c2f(handles_->comm); }

long Communicator::fortran_handle_of_self() { return MPI_Comm_c2f(MPI_COMM_SELF); }

std::string Communicator::host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

Communicator::Communicator(std::unique_ptr<Handles> handles) : handles_(std::move(handles)) {
  // An MPI error cannot be shared through MPI, so it aborts the job, and no call here checks a status.
  MPI_Comm_set_errhandler(handles_->comm, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(handles_->comm, &rank_);
  MPI_Comm_size(handles_->comm, &size_);
  if (size_ > 1) MPI_Comm_dup(handles_->comm, &handles_->alarm);
}

Communicator::~Communicator() {
  if (mpi_has_ended()) return;
  MPI_Comm_free(&handles_->comm);
  if (size_ > 1) MPI_Comm_free(&handles_->alarm);
}

std::unique_ptr<Communicator> Communicator::node() const {
  auto handles = std::make_unique<Handles>();
  MPI_Comm_split_type(handles_->comm, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &handles->comm);
  return std::make_unique<Communicator>(std::move(handles));
}

std::unique_ptr<Communicator> Communicator::split(int colour) const {
  auto handles = std::make_unique<Handles>();
  MPI_Comm_split(handles_->comm, colour < 0 ? MPI_UNDEFINED : colour, rank_, &handles->comm);
  if (colour < 0) return nullptr;
  auto part = std::make_unique<Communicator>(std::move(handles));
  part->users_ranks_ = part->allgather(users_rank(rank_));
  return part;
}

void Communicator::barrier() const { MPI_Barrier(handles_->comm); }

// NOLINTBEGIN(*MPI-Checker): it does not know that a test can end a request.
int Communicator::await(int signal) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(&signal, 1, MPI_INT, 0, handles_->comm, &request);
  for (bool has_ended = ends_within(0.2, request); !has_ended; has_ended = ends_within(2e-5, request))
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  return signal;
}

void Communicator::make_progress() const {
  int arrived = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, handles_->comm, &arrived, MPI_STATUS_IGNORE);
}

int Communicator::least(int value) const {
  if (size_ == 1) return value;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, handles_->comm);
  count_reduction();
  return value;
}

std::optional<int> Communicator::least_within(double seconds, int value) const {
  MPI_Request request = MPI_REQUEST_NULL;
  handles_->alarm_value = value;
  MPI_Iallreduce(MPI_IN_PLACE, &handles_->alarm_value, 1, MPI_INT, MPI_MIN, handles_->alarm, &request);
  count_reduction();
  return ends_within(seconds, request) ? std::optional(handles_->alarm_value) : std::nullopt;
}

// Notifies the higher ranks, and listens for the lower ones.
bool Communicator::lower_rank_is_aborting() const {
  if (size_ == 1) return false;
  std::vector<MPI_Request> notes(size_);
  for (int above = rank_ + 1; above < size_; ++above) {
    MPI_Isend(nullptr, 0, MPI_BYTE, above, 0, handles_->alarm, &notes[above]);
  }
  return holds_within(1, [&](int* found) { MPI_Iprobe(MPI_ANY_SOURCE, 0, handles_->alarm, found, MPI_STATUS_IGNORE); });
}
// NOLINTEND(*MPI-Checker)

void Communicator::end_job(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

void Communicator::sum(Reals values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data, mpi_count(values.count), type_of(values), MPI_SUM, handles_->comm);
  count_reduction();
}

void Communicator::start_sum(Reals values) const {
  MPI_Iallreduce(MPI_IN_PLACE, values.data, mpi_count(values.count), type_of(values), MPI_SUM, handles_->comm,
                 &handles_->sums[values.data]);
  count_reduction();
}

void Communicator::finish_sum(Reals values) const {
  MPI_Wait(&handles_->sums.extract(values.data).mapped(), MPI_STATUS_IGNORE);  // NOLINT(*MPI-Checker)
}

void Communicator::allreduce_bytes(void* value, std::size_t bytes, Adder add) const {
  // MPI passes no user data to a reduction's callback.
  thread_local Adder current = nullptr;
  current = add;
  MPI_Op op{};
  MPI_Op_create([](void* left, void* right, int* /*count*/, MPI_Datatype* /*type*/) { current(left, right); },
                /*commute=*/0, &op);
  MPI_Allreduce(MPI_IN_PLACE, value, 1, ItemType(bytes), op, handles_->comm);
  count_reduction();
  MPI_Op_free(&op);
}

void Communicator::broadcast_bytes(void* data, std::size_t bytes, int root) const {
  MPI_Bcast(data, mpi_count(bytes), MPI_BYTE, root, handles_->comm);
  if (size_ > 1) count_reduction();
}

void Communicator::allgather_bytes(const void* value, std::size_t bytes, void* all) const {
  const int count = mpi_count(bytes);
  MPI_Allgather(value, count, MPI_BYTE, all, count, MPI_BYTE, handles_->comm);
  if (size_ > 1) count_reduction();
}

// The non-blocking consensus of Hoefler, Siebert and Lumsdaine (2010): a rank enters a non-blocking barrier once its
// own messages have been received, and keeps receiving until that barrier completes.
void Communicator::sparse_alltoall_bytes(const std::vector<Parcel>& parcels, std::size_t item_bytes,
                                         const std::function<void*(int, std::size_t)>& make_room) const {
  // Tags alternate, since a fast rank may begin the next delivery while a slow one is still receiving this one.
  const int tag = handles_->deliveries++ % 2 == 0 ? delivery_tag_even : delivery_tag_odd;
  const ItemType item(item_bytes);
  MPI_Comm comm = handles_->comm;
  std::vector<MPI_Request> sends(parcels.size());
  for (std::size_t at = 0; at < parcels.size(); ++at) {
    const int items = abort_on_lone_error([&] { return mpi_count(parcels[at].count); });
    MPI_Issend(parcels[at].items, items, item, parcels[at].rank, tag, comm, &sends[at]);
    if (parcels[at].rank == rank_) continue;
    ++traffic_.messages;
    traffic_.bytes += static_cast<std::int64_t>(parcels[at].count * item_bytes);
  }
  if (size_ > 1) count_reduction();
  MPI_Request everyone_sent = MPI_REQUEST_NULL;
  for (int all_taken = 0, finished = 0; finished == 0;) {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &arrived, &status);
    if (arrived != 0) {
      int count = 0;
      MPI_Get_count(&status, item, &count);
      void* room = abort_on_lone_error([&] { return make_room(status.MPI_SOURCE, count); });
      MPI_Recv(room, count, item, status.MPI_SOURCE, tag, comm, MPI_STATUS_IGNORE);
    }
    if (all_taken != 0) {
      MPI_Test(&everyone_sent, &finished, MPI_STATUS_IGNORE);
    } else {
      MPI_Testall(static_cast<int>(sends.size()), sends.data(), &all_taken, MPI_STATUSES_IGNORE);
      if (all_taken != 0) MPI_Ibarrier(comm, &everyone_sent);
    }
  }
}

void Communicator::start_exchange(const Messages& messages) const {
  const auto& [sends, outgoing, receives, incoming, item_bytes] = messages;
  const ItemType item(item_bytes);
  count(messages);
  for (const Route& route : receives) {
    MPI_Irecv(static_cast<std::byte*>(incoming) + route.first * item_bytes, route.count, item, route.rank, exchange_tag,
              handles_->comm, &handles_->exchange.emplace_back());
  }
  for (const Route& route : sends) {
    MPI_Isend(static_cast<const std::byte*>(outgoing) + route.first * item_bytes, route.count, item, route.rank,
              exchange_tag, handles_->comm, &handles_->exchange.emplace_back());
  }
}

void Communicator::finish_exchange() const {
  MPI_Waitall(static_cast<int>(handles_->exchange.size()), handles_->exchange.data(), MPI_STATUSES_IGNORE);
  handles_->exchange.clear();
}

}  // namespace krait::detail
