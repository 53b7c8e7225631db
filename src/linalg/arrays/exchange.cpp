#include "linalg/arrays/exchange.hpp"

#include "exec/runtime.hpp"

namespace krait::detail {

Exchange::Exchange(Device& device, const ItemsByRank<Local>& sent, std::vector<Route> receives)
    : device_(&device), sends_(routes_of(sent)), receives_(std::move(receives)) {
  std::vector<Local> places;
  for (const auto& [rank, some] : sent) places.insert(places.end(), some.begin(), some.end());
  sent_ = Buffer<Local>(device, places, "a halo");
}

Exchange Exchange::twin() const {
  Exchange twin;
  twin.device_ = device_, twin.sends_ = sends_, twin.receives_ = receives_;
  if (device_) twin.sent_ = Buffer<Local>::borrow(*device_, sent_.data(), sent_.size());
  return twin;
}

void Exchange::reserve(std::size_t item_bytes) const {
  if (empty() || item_bytes <= reserved_item_bytes_) return;
  device_->transport()->reserve((sent_.size() + received_count()) * item_bytes);
  outgoing_ = Buffer<std::byte>(*device_, sent_.size() * item_bytes, "a halo");
  outgoing_.zero();  // It is sent even after convergence has stopped the kernel that fills it.
  incoming_ = Buffer<std::byte>(*device_, received_count() * item_bytes, "a halo");
  reserved_item_bytes_ = item_bytes;
}

void Exchange::reserve_on_all(const Communicator& comm, std::size_t item_bytes) const {
  if (item_bytes <= agreed_item_bytes_) return;
  comm.share_errors([&] { reserve(item_bytes); });
  agreed_item_bytes_ = item_bytes;
}

void Exchange::free_outgoing() const {
  outgoing_ = {};
  reserved_item_bytes_ = agreed_item_bytes_ = 0;
}

void Exchange::free_messages() const {
  free_outgoing();
  incoming_ = {};
}

Messages Exchange::messages(std::size_t item_bytes) const {
  return {sends_, outgoing_.data(), receives_, incoming_.data(), item_bytes};
}

void Exchange::send(std::size_t item_bytes) const { device_->transport()->start_exchange(messages(item_bytes)); }

const std::byte* Exchange::receive(std::size_t item_bytes) const {
  const Event event(*device_, "ExchangeEnd");
  device_->transport()->finish_exchange(messages(item_bytes));
  return incoming_.data();
}

Exchange halo_for(const Layout& layout, const std::vector<Index>& ghosts) {
  Device& device = device_of(layout.context());
  ItemsByRank<Index> wanted;
  device.comm().share_errors([&] {
    for (const Index ghost : ghosts) wanted[layout.owner(ghost)].push_back(ghost);
  });
  const ItemsByRank<Index> asked_for = device.comm().sparse_alltoall(wanted);
  Exchange halo;
  device.comm().share_errors([&] {
    ItemsByRank<Local> sent;
    for (const auto& [rank, indices] : asked_for) {
      for (const Index index : indices) sent[rank].push_back(static_cast<Local>(index - layout.first()));
    }
    halo = Exchange(device, sent, routes_of(wanted));
  });
  return halo;
}

}  // namespace krait::detail
