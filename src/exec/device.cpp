#include "exec/device.hpp"

#include <algorithm>
#include <krait/error.hpp>

#include "core/host_memory.hpp"
#include "exec/event_log.hpp"
#include "exec/group.hpp"
#include "exec/transport.hpp"

namespace krait::detail {

void* Device::allocate(std::size_t bytes, Memory where, const char* purpose) {
  if (bytes == 0) return nullptr;
  void* block = acquire(bytes, where);
  if (!block) {
    const bool on_gpu = (where == Memory::backend || where == Memory::exposed) && is_gpu();
    throw out_of_memory(on_gpu ? "GPU" : "host", purpose, bytes);
  }
  if (counts(where)) bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, bytes_);
  ++allocations_;
  if (log_) log_->note_memory(bytes_);
  return block;
}

void Device::deallocate(void* block, std::size_t bytes, Memory where) noexcept {
  if (!block) return;
  turns_->do_or_leave([this, block, bytes, where] {
    release(block, bytes, where);
    if (counts(where)) bytes_ -= bytes;
  });
}

void* Device::try_to_grow(void* block, std::size_t bytes, std::size_t new_bytes) {
  void* grown = computes_in_host_memory() ? grow_host_block(block, bytes, new_bytes) : nullptr;
  if (grown) count_host_bytes(static_cast<std::ptrdiff_t>(new_bytes - bytes));
  return grown;
}

void Device::count_host_bytes(std::ptrdiff_t bytes) {
  turns_->do_or_leave([this, bytes] {
    if (counts(Memory::host)) bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, bytes_);
    if (log_) log_->note_memory(bytes_);
  });
}

void Device::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (log_) log_->note_copy(to, from, bytes);
  queue_copy(to, from, bytes);
}

void Device::copy_aside(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (log_) log_->note_copy(to, from, bytes);
  queue_copy_aside(to, from, bytes);
}

std::unique_ptr<Transport> Device::open_nccl() { throw Error(why_no_nccl()); }

Device& Device::card() { return group_ ? group_->card() : *this; }

std::string Device::why_not_in(MemorySpace space, const void* pointer) const {
  if (group_) return group_->why_not_in(space, pointer);
  return space == MemorySpace::host ? "" : "the array is said to be on a device, but this Context computes on the CPU";
}

std::size_t Device::free_bytes() const { return host_free_bytes(); }

void* Device::acquire(std::size_t bytes, Memory /*where*/) { return allocate_host_block(bytes); }
void Device::release(void* block, std::size_t bytes, Memory /*where*/) noexcept { free_host_block(block, bytes); }

}  // namespace krait::detail
