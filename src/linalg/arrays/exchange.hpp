// Reusable communication plans: halo exchanges (like PETSc's VecScatter), and the maps that assemble values.
#pragma once

#include <krait/error.hpp>
#include <krait/layout.hpp>
#include <vector>

#include "exec/buffer.hpp"
#include "exec/event_log.hpp"
#include "linalg/arrays/vector_ops.hpp"

namespace krait::detail {

template <class Item>
std::vector<Route> routes_of(const ItemsByRank<Item>& mail) {
  std::vector<Route> routes;
  Index first = 0;
  for (const auto& [rank, items] : mail) {
    routes.push_back({rank, static_cast<int>(first), static_cast<int>(items.size())});
    first += std::ssize(items);
  }
  checked_count(first, "entries to exchange");
  return routes;
}

// Lists the entries of an array that each rank sends to each neighbour. Received entries are ordered by sender.
class Exchange {
 public:
  Exchange() = default;

  // Not collective. `sent` holds positions in this rank's array.
  Exchange(Device& device, const ItemsByRank<Local>& sent, std::vector<Route> receives);

  // An exchange with the same routes but its own buffers. This one must outlive it.
  Exchange twin() const;

  bool empty() const { return sends_.empty() && receives_.empty(); }

  // Not collective. Allocates the message buffers, which start() needs.
  void reserve(std::size_t item_bytes) const;

  // Collective. Like reserve(), but throws on all ranks if any runs out of memory.
  void reserve_on_all(const Communicator& comm, std::size_t item_bytes) const;

  // All ranks must call these alike. They free the send buffer, or both buffers.
  void free_outgoing() const;
  void free_messages() const;

  // Both are collective, on arrays in back-end memory. The received entries stay valid until the next exchange.
  template <class T>
  void start(const T* from) const {
    if (empty()) return;
    const Event event(*device_, "ExchangeBegin");
    vector_ops<T>(*device_).gather(*device_, outgoing<T>(), Insertion::set, {.order = sent_.data()}, from, nullptr);
    send(sizeof(T));
  }

  template <class T>
  const T* finish() const {
    return empty() ? nullptr : reinterpret_cast<const T*>(receive(sizeof(T)));
  }

  template <class T>
  const T* run(const T* from) const {
    start(from);
    return finish<T>();
  }

  // Collective. The reverse exchange, on the host: adds each ghost's value to its owner's entry, in a fixed order.
  template <class Item>
  void add_to_owners(const std::vector<Item>& of_received, std::vector<Item>& owned) const {
    if (empty()) return;
    const std::vector<Local> targets = sent_.download();
    std::vector<Item> returned(targets.size());
    device_->comm().start_exchange({receives_, of_received.data(), sends_, returned.data(), sizeof(Item)});
    device_->comm().finish_exchange();
    for (std::size_t at = 0; at < targets.size(); ++at) owned[targets[at]] += returned[at];
  }

  // For a caller that packs the messages itself, and then calls send() in place of start().
  const std::vector<Route>& sends() const { return sends_; }
  const Local* sent_places() const { return sent_.data(); }
  Local sent_count() const { return static_cast<Local>(sent_.size()); }
  std::size_t received_count() const { return Messages::items_of(receives_); }
  template <class Item>
  Array<Item> outgoing() const {
    return {reinterpret_cast<Item*>(outgoing_.data()), sent_count()};
  }
  void send(std::size_t item_bytes) const;

 private:
  const std::byte* receive(std::size_t item_bytes) const;
  Messages messages(std::size_t item_bytes) const;

  Device* device_ = nullptr;
  std::vector<Route> sends_;
  std::vector<Route> receives_;
  Buffer<Local> sent_;
  mutable std::size_t reserved_item_bytes_ = 0, agreed_item_bytes_ = 0;
  mutable Buffer<std::byte> outgoing_, incoming_;
};

// Collective. Plans the halo exchange that brings each rank its ghosts, which are given as sorted global indices.
Exchange halo_for(const Layout& layout, const std::vector<Index>& ghosts);

// Maps input values, from this rank and from others, to the entries that they are summed into; see GatherView.
struct AssemblyMap {
  Offset given = 0;  // The length of this rank's array.
  Offset size = 0;   // The length of the result.
  Buffer<Offset> places = {};
  Buffer<Offset> starts = {};
  Buffer<Offset> order = {};
  Exchange exchange = {};

  bool is_plain_copy() const { return size == given && places.size() + starts.size() + order.size() == 0; }

  // Collective, after exchange.reserve(). Both arrays are in back-end memory.
  template <class T>
  void run(Device& device, const T* from, T* to, Insertion how = Insertion::set) const {
    const T* received = exchange.run(from);
    if (is_plain_copy() && from == to) return;
    note_bytes(device,
               double(places.bytes() + starts.bytes() + order.bytes()) + passes<T>(1, std::size_t(given) + size));
    vector_ops<T>(device).gather(device, {to, size}, how, {places.data(), starts.data(), order.data(), given}, from,
                                 received);
  }
};

}  // namespace krait::detail
