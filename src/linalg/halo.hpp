#pragma once

#include <krait/layout.hpp>
#include <vector>

#include "exec/buffer.hpp"
#include "exec/portable.hpp"

namespace krait::detail {

// Who sends which entries to whom, so that each rank gets its ghosts: the entries of other ranks that it reads.
// Run backward, the same routes carry contributions to the ghosts home to their owners.
class Halo {
 public:
  // Collective. `ghosts` are global indices, rising.
  Halo(const Layout& layout, std::vector<Index> ghosts);

  const std::vector<Index>& ghosts() const { return ghosts_; }

  // The local index of each entry that this rank sends, in the order of its messages.
  const Buffer<Local>& sent() const { return sent_; }

  bool empty() const { return sends_.empty() && receives_.empty(); }

  // The arrays are on the host: `outgoing` as long as sent(), `incoming` as long as ghosts().
  template <class Item>
  void start(const Item* outgoing, Item* incoming) const {
    comm_.start_exchange(sends_, outgoing, receives_, incoming, sizeof(Item));
  }

  void finish() const { comm_.finish_exchange(); }

  // Collective. Adds a value for each ghost to its owner's entry, on the host, in a fixed order.
  template <class Item>
  void add_to_owners(const std::vector<Item>& of_ghosts, std::vector<Item>& owned) const {
    const std::vector<Local> targets = sent_.download();
    std::vector<Item> received(targets.size());
    comm_.start_exchange(receives_, of_ghosts.data(), sends_, received.data(), sizeof(Item));
    finish();
    for (std::size_t at = 0; at < targets.size(); ++at) owned[targets[at]] += received[at];
  }

 private:
  const Communicator& comm_;
  std::vector<Index> ghosts_;
  std::vector<Route> sends_;
  std::vector<Route> receives_;
  Buffer<Local> sent_;
};

}  // namespace krait::detail
