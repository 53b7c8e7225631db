#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <krait/error.hpp>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace krait::detail {

// Lists of items, keyed by destination or source rank.
template <class Item>
using ItemsByRank = std::map<int, std::vector<Item>>;

// The items that go to, or come from, one rank: a range of a buffer.
struct Route {
  int rank;
  int first;
  int count;
};

struct Messages {
  std::span<const Route> sends;
  const void* outgoing;
  std::span<const Route> receives;
  void* incoming;
  std::size_t item_bytes;

  std::size_t bytes_out() const { return items_of(sends) * item_bytes; }
  std::size_t bytes_in() const { return items_of(receives) * item_bytes; }
  static std::size_t items_of(std::span<const Route> routes) {
    return routes.empty() ? 0 : std::size_t(routes.back().first) + routes.back().count;
  }
};

struct Reals {
  Reals(std::span<float> values) : data(values.data()), count(values.size()), are_doubles(false) {}
  Reals(std::span<double> values) : data(values.data()), count(values.size()), are_doubles(true) {}

  void* data;
  std::size_t count;
  bool are_doubles;
};

struct Traffic {
  std::int64_t exchanges = 0;  // Halo exchanges.
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t reductions = 0;  // Includes all other collective calls.
};

// An Error that every rank has thrown.
struct SharedError : Error {
  using Error::Error;
};

// Ranks on a private duplicate of an MPI communicator. All communication is collective, and sends values as raw bytes.
// communicator.cpp implements it with MPI, and one_rank.cpp for a build without.
class Communicator {
 public:
  // Initialises MPI if necessary.
  static std::unique_ptr<Communicator> world();
  static std::unique_ptr<Communicator> from_fortran_handle(long handle);
  static std::unique_ptr<Communicator> self();
  static int world_rank();

  struct Handles;
  explicit Communicator(std::unique_ptr<Handles> handles);
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  const Traffic& traffic() const { return traffic_; }

  // These count traffic that bypasses this class, such as NCCL's.
  void count(const Messages& messages) const {
    ++traffic_.exchanges;
    traffic_.messages += std::ssize(messages.sends);
    traffic_.bytes += static_cast<std::int64_t>(messages.bytes_out());
  }
  void count_reduction() const { ++traffic_.reductions; }

  // False once the program has ended MPI.
  static bool can_send();

  // Whether MPI claims to be CUDA-aware.
  static bool is_cuda_aware();

  // Whether several threads may call MPI at once. If Krait has started MPI, it has asked for that.
  static bool allows_threads();

  bool is_whole_job() const;

  // For a library that sends messages of its own.
  long fortran_handle() const;
  static long fortran_handle_of_self();

  static std::string host_name();

  // The ranks that share this one's machine.
  std::unique_ptr<Communicator> node() const;

  // The ranks that give the same colour, in their order. Null for a negative colour.
  std::unique_ptr<Communicator> split(int colour) const;

  // The number by which messages name one of these ranks. After split(), it is that in the whole.
  int users_rank(int rank) const { return users_ranks_.empty() ? rank : users_ranks_[rank]; }

  void barrier() const;

  // A broadcast from rank 0 that may be long in coming. After a while the others sleep between their looks.
  int await(int signal) const;

  // Lets MPI move messages, which the program may have under way while this rank waits for its GPU.
  void make_progress() const;

  // Runs work that does not communicate. If it throws on any rank, all ranks throw the error of the lowest such rank.
  // This costs one reduction; nested calls cost nothing.
  void share_errors(const std::function<void()>& local_work) const;

  // Like share_errors(), for work that may communicate, such as a user's callback. If it throws on this rank and the
  // others have not all returned within `patience_seconds`, prints the error and aborts the job.
  void share_errors_or_abort(const std::function<void()>& work) const;
  static constexpr double patience_seconds = 10;

  // If rank 0 has an error, all ranks throw it as it is.
  void relay_error(const std::exception_ptr& error) const;

  // Not collective. Prints the error, once if several ranks call it together, and ends the job.
  [[noreturn]] void abort_job(const Error& error) const;

  // Runs work that communicates. A system or out-of-memory error outside share_errors() would deadlock the other ranks,
  // so it is printed and aborts the job. Other errors, such as bad input, occur on all ranks alike and are rethrown.
  template <class Work>
  decltype(auto) abort_on_lone_error(const Work& work) const {
    try {
      return work();
    } catch (...) {
      abort_if_lone_error();
      throw;
    }
  }

  // Runs work that rarely fails but calls share_errors() often. On a large job those calls skip their reductions, and
  // any error is printed and aborts the job.
  void abort_on_any_error(const std::function<void()>& work) const;
  static constexpr int ranks_of_a_large_job = 16;

  void sum(Reals values) const;

  // A non-blocking sum: leave the values alone until finish_sum(). Other calls may come in between.
  void start_sum(Reals values) const;
  void finish_sum(Reals values) const;

  // An all-reduce with the type's own +=, applied in rank order.
  template <class Value>
  Value allreduce(Value value) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    if (size_ > 1) allreduce_bytes(&value, sizeof value, &add_bytes<Value>);
    return value;
  }

  bool all_equal(std::uint64_t value) const { return allreduce(Sameness{value}).holds; }

  template <class Value>
  Value broadcast(Value value, int root) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    broadcast_bytes(&value, sizeof value, root);
    return value;
  }

  std::string broadcast(std::string text, int root) const {
    text.resize(broadcast(text.size(), root));
    broadcast_bytes(text.data(), text.size(), root);
    return text;
  }

  template <class Item>
  std::vector<Item> broadcast(std::vector<Item> items, int root) const {
    static_assert(std::is_trivially_copyable_v<Item>);
    items.resize(broadcast(items.size(), root));
    broadcast_bytes(items.data(), items.size() * sizeof(Item), root);
    return items;
  }

  template <class Value>
  std::vector<Value> allgather(const Value& value) const {
    std::vector<Value> all(size_);
    allgather_bytes(&value, sizeof value, all.data());
    return all;
  }

  // A sparse all-to-all: receivers need not know their senders. The cost grows with the messages, not with the ranks.
  template <class Item>
  ItemsByRank<Item> sparse_alltoall(const ItemsByRank<Item>& outgoing) const {
    static_assert(std::is_trivially_copyable_v<Item>);
    std::vector<Parcel> parcels;
    for (const auto& [rank, items] : outgoing) {
      if (!items.empty()) parcels.push_back({rank, items.data(), items.size()});
    }
    ItemsByRank<Item> incoming;
    sparse_alltoall_bytes(parcels, sizeof(Item), [&](int source, std::size_t count) -> void* {
      incoming[source].resize(count);
      return incoming[source].data();
    });
    return incoming;
  }

  // Starts an exchange whose routes both sides know. The buffers are in use until finish_exchange().
  void start_exchange(const Messages& messages) const;
  void finish_exchange() const;

 private:
  struct Sameness {
    std::uint64_t value = 0;
    bool holds = true;

    void operator+=(const Sameness& other) { holds = holds && other.holds && value == other.value; }
  };

  struct Parcel {
    int rank;
    const void* items;
    std::size_t count;
  };

  // right = left + right, on bytes that MPI need not have aligned.
  using Adder = void (*)(const void* left, void* right);

  template <class Value>
  static void add_bytes(const void* left, void* right) {
    Value total;
    Value term;
    std::memcpy(&total, left, sizeof total);
    std::memcpy(&term, right, sizeof term);
    total += term;
    std::memcpy(right, &total, sizeof total);
  }

  [[noreturn]] void spread(const std::exception_ptr& own, int culprit, bool names_culprit = true) const;
  void abort_if_lone_error() const;

  // The least of the ranks' values. The second works while ranks are blocked in other calls, and gives up in time.
  int least(int value) const;
  std::optional<int> least_within(double seconds, int value) const;

  bool lower_rank_is_aborting() const;
  [[noreturn]] static void end_job(int status);

  void allreduce_bytes(void* value, std::size_t bytes, Adder add) const;
  void broadcast_bytes(void* data, std::size_t bytes, int root) const;
  void allgather_bytes(const void* value, std::size_t bytes, void* all) const;
  void sparse_alltoall_bytes(const std::vector<Parcel>& parcels, std::size_t item_bytes,
                             const std::function<void*(int source, std::size_t count)>& make_room) const;

  std::unique_ptr<Handles> handles_;
  int rank_ = 0;
  int size_ = 1;
  std::vector<int> users_ranks_;
  mutable int share_errors_depth_ = 0;
  mutable Traffic traffic_;
};

}  // namespace krait::detail
