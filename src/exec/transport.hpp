#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "exec/buffer.hpp"

namespace krait::detail {

// Moves back-end memory between ranks, in the order of a Device's queue. Work that is queued between a start and its
// finish runs while the messages travel. One exchange can be under way at a time, and any number of sums.
//
// A transport ignores the gate, so it sends stale bytes while the gate is closed.
class Transport {
 public:
  virtual ~Transport() = default;

  // The value of -transport, and what it means.
  virtual std::string describe() const = 0;

  // Whether its calls only queue work, and so keep the rules of a recorded Loop.
  virtual bool can_be_recorded() const = 0;

  // Not collective. Makes room for an exchange that sends and receives so many bytes in all.
  virtual void reserve(std::size_t /*bytes*/) {}

  virtual void start_exchange(const Messages& messages) = 0;
  virtual void finish_exchange(const Messages& messages) = 0;

  // Where the terms of a sum must lie.
  virtual Memory memory_for_sums() const = 0;

  virtual void sum(Reals values) = 0;
  virtual void start_sum(Reals values) = 0;
  virtual void finish_sum(Reals values) = 0;

  // The sum is completed even if `meanwhile` throws on all ranks.
  void sum_while(const Communicator& comm, Reals values, const std::function<void()>& meanwhile);
};

// Room for terms that a message is to carry.
template <class Terms>
Buffer<Terms> make_message(Device& device, std::size_t size) {
  Buffer<Terms> terms(device, size, "partial sums",
                      device.transport() ? device.transport()->memory_for_sums() : Memory::backend);
  terms.zero();
  return terms;
}

// Collective. `request` is the value of -transport, or empty. One rank has no transport unless it asks for one.
std::unique_ptr<Transport> open_transport(Device& device, std::string_view request);

}  // namespace krait::detail
