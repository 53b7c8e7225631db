// Plans, made once, for moving entries between ranks and within one.
#pragma once

#include <krait/error.hpp>
#include <krait/layout.hpp>
#include <vector>

#include "exec/buffer.hpp"
#include "exec/event_log.hpp"
#include "linalg/arrays/vector_ops.hpp"

namespace krait::detail {

template <class Item>
std::vector<Route> routes_of(const Mail<Item>& mail) {
  std::vector<Route> routes;
  Index first = 0;
  for (const auto& [rank, items] : mail) {
    routes.push_back({rank, static_cast<int>(first), static_cast<int>(items.size())});
    first += std::ssize(items);
  }
  if (first > most_local_items) throw Error("a rank would exchange more than 2^31 - 1024 entries: use more ranks");
  return routes;
}

// Which entries of an array each rank sends to which others. What a rank receives lies in the order of its senders.
class Exchange {
 public:
  Exchange() = default;

  // Not collective. `sent` has the places in this rank's array.
  Exchange(Device& device, const Mail<Local>& sent, std::vector<Route> receives);

  // The same routes, with messages of its own. This one must outlive it.
  Exchange twin() const;

  bool empty() const { return sends_.empty() && receives_.empty(); }

  // Not collective. Makes room for the messages; it comes before start().
  void reserve(std::size_t item_bytes) const;

  // Collective. The same, and throws on all ranks if one has no room.
  void reserve_on_all(const Communicator& comm, std::size_t item_bytes) const;

  // All ranks call it alike. Gives that room back; the first leaves what has arrived.
  void free_outgoing() const;
  void free_messages() const;

  // Both are collective. The arrays are in back-end memory, and what has arrived lasts until the next exchange.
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

  // Collective. The way back, on the host: adds a value for each received entry to its sender's, in a fixed order.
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

// Collective. The exchange by which each rank gets its ghosts: the entries of other ranks that it reads. They are
// global indices, rising.
Exchange halo_for(const Layout& layout, const std::vector<Index>& ghosts);

// How each of a result's entries is summed from an array on this rank, and from those on others; see GatherView.
struct AssemblyMap {
  Offset given = 0;  // The length of this rank's array.
  Offset size = 0;   // Of the result.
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
