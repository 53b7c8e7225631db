// Ranks that share a GPU. Processes take turns on a card, which is slow, so only the first of them drives it. Their own
// objects stay on the host, and a solver gathers what it needs onto the drivers.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <span>

#include "exec/backends.hpp"
#include "exec/buffer.hpp"

namespace krait::detail {

// All is collective over the ranks of the front, unless it is an accessor.
class Group {
 public:
  // `drivers` is the Context of all groups' drivers, and is empty on the other ranks.
  Group(Device& front, const Hardware& hardware, GpuResources resources, std::optional<Context> drivers);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  bool drives() const { return drivers_.has_value(); }
  const Context& drivers() const { return drivers_.value(); }
  const Communicator& members() const { return *members_; }
  const std::vector<int>& driver_of_ranks() const { return driver_of_ranks_; }

  Backend backend() const { return hardware_.backend; }
  const std::string& hardware() const { return name_of_card_; }
  const std::string& transport() const { return transport_; }
  std::string describe() const;

  // Not collective. A rank that does not drive starts the GPU only if its program uses device memory.
  Device& card();
  Device* card_if_open() const { return card_; }
  std::string why_not_in(MemorySpace space, const void* pointer);

  // The drivers do the work, while the others wait. What it throws on all drivers is thrown on all ranks. Within it,
  // the drivers may summon() the others, which then call serve() once.
  void run(const std::function<void()>& work, const std::function<void()>& serve = {});
  void summon() const;

  // Writes this rank's items from `first` on. Several threads call it at once.
  template <class Item>
  using Fill = std::function<void(std::size_t first, std::span<Item> items)>;

  // Puts each rank's `count` items, in the order of the ranks, into `to` on the driver's GPU.
  template <class Item>
  void collect(std::size_t count, const Fill<Item>& fill, Item* to) {
    collect_bytes(count * sizeof(Item), reinterpret_cast<std::byte*>(to),
                  [&](std::size_t first, std::span<std::byte> piece) {
                    fill(first / sizeof(Item), {reinterpret_cast<Item*>(piece.data()), piece.size() / sizeof(Item)});
                  });
  }

  template <class Item>
  void collect(std::span<const Item> own, Item* to) {
    const auto copy = [own](std::size_t first, std::span<Item> piece) {
      std::copy_n(&own[first], piece.size(), piece.data());
    };
    collect<Item>(own.size(), copy, to);
  }

  // The reverse.
  template <class Item>
  void deal(const Item* from, std::span<Item> own) {
    deal_bytes(reinterpret_cast<const std::byte*>(from), std::as_writable_bytes(own));
  }

  // Room on the driver's GPU for each rank's `count` items. It is empty on the others.
  template <class Item>
  Buffer<Item> room_for(std::size_t count, const char* purpose) {
    Buffer<Item> room;
    const std::size_t total = members_->allreduce(count);
    run([&] { room = make_buffer<Item>(card(), total, purpose); });
    return room;
  }

 private:
  class Rounds;

  void collect_bytes(std::size_t bytes, std::byte* to, const Fill<std::byte>& fill);
  void deal_bytes(const std::byte* from, std::span<std::byte> own);
  void copy_piece(std::size_t first, std::span<std::byte> piece, const Fill<std::byte>& copy) const;

  Device& front_;
  Hardware hardware_;
  GpuResources resources_;
  std::optional<Context> drivers_;
  std::unique_ptr<Communicator> members_, self_;
  std::vector<int> driver_of_ranks_;
  std::string name_of_card_, transport_;
  std::once_flag opened_;
  std::unique_ptr<Device> own_card_;
  std::atomic<Device*> card_ = nullptr;
  std::shared_ptr<std::byte> area_;
  std::shared_ptr<void> pinned_;
};

}  // namespace krait::detail
