#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/host_memory.hpp"
#include "exec/device.hpp"

namespace krait::detail {

// An array, uninitialised at first. Its Device must outlive it.
template <class Item>
class Buffer {
 public:
  Buffer() = default;

  Buffer(Device& device, std::size_t size, const char* purpose, Memory where = Memory::backend)
      : items_(static_cast<Item*>(device.allocate(size * sizeof(Item), where, purpose)), {&device, size, where, true}) {
  }

  // A copy on the back end.
  Buffer(Device& device, std::span<const Item> items, const char* purpose) : Buffer(device, items.size(), purpose) {
    device.copy(data(), items.data(), bytes());
  }

  // Stands for a user's array in back-end memory, which must not be written to.
  static Buffer borrow(Device& device, const Item* items, std::size_t size) {
    Buffer borrowed;
    borrowed.items_ = {const_cast<Item*>(items), Release{&device, size, Memory::backend, false}};
    return borrowed;
  }

  Item* data() const { return items_.get(); }
  std::size_t size() const { return items_ ? items_.get_deleter().size : 0; }
  std::size_t bytes() const { return size() * sizeof(Item); }

  void zero() {
    if (items_) device().zero(data(), bytes());
  }

  Buffer clone(const char* purpose) const { return items_ ? Buffer(device(), {data(), size()}, purpose) : Buffer(); }

  // A longer array in back-end memory, which starts with these items and is no longer borrowed.
  Buffer grown(Device& device, std::size_t new_size, const char* purpose) && {
    Buffer old = std::move(*this), result;
    const bool is_own = old.items_ && old.items_.get_deleter().owns;
    if (void* block = is_own ? device.try_to_grow(old.data(), old.bytes(), new_size * sizeof(Item)) : nullptr) {
      (void)old.items_.release();
      result.items_ = {static_cast<Item*>(block), Release{&device, new_size, Memory::backend, true}};
      return result;
    }
    result = Buffer(device, new_size, purpose);
    device.copy(result.data(), old.data(), old.bytes());
    return result;
  }

  std::vector<Item> download() const { return download(0, size()); }

  std::vector<Item> download(std::size_t first, std::size_t count) const {
    std::vector<Item> on_host = host_array<Item>(count, "a copy on the host");
    if (count == 0) return on_host;
    device().copy(on_host.data(), data() + first, count * sizeof(Item));
    device().wait();
    return on_host;
  }

  // Moves an array that was filled in Memory::host to the back end, with no copy if that computes there.
  Buffer to_backend(const char* purpose) && {
    Buffer on_host = std::move(*this);
    if (!on_host.items_ || on_host.device().computes_in_host_memory()) return on_host;
    return Buffer(on_host.device(), {on_host.data(), on_host.size()}, purpose);
  }

 private:
  struct Release {
    Device* device;
    std::size_t size;
    Memory where;
    bool owns;

    void operator()(Item* items) const noexcept {
      if (owns) device->deallocate(items, size * sizeof(Item), where);
    }
  };

  Device& device() const { return *items_.get_deleter().device; }

  std::unique_ptr<Item, Release> items_;
};

// The distance between arrays of this length in one buffer. It is an odd multiple of 64, so that they start on cache
// lines, but not all in the same cache set.
constexpr std::size_t padded_stride(std::size_t length) { return ((length + 63) / 64 | 1U) * 64; }

// Returns make(), which must not communicate. One reduction shares its errors, however many allocations it makes.
template <class Make>
auto with_shared_errors(const Device& device, const Make& make) {
  std::optional<decltype(make())> result;
  device.comm().share_errors([&] { result.emplace(make()); });
  return std::move(result).value();
}

// Throws on all ranks if any runs out of memory.
template <class Item>
Buffer<Item> make_buffer(Device& device, std::size_t size, const char* purpose = "setting up") {
  return with_shared_errors(device, [&] { return Buffer<Item>(device, size, purpose); });
}

}  // namespace krait::detail
