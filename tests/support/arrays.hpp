#pragma once

#include <span>
#include <vector>

#include "exec/buffer.hpp"
#include "exec/runtime.hpp"
#include "support/systems.hpp"

namespace test {

// Those that the back end under test takes.
inline std::vector<krait::MemorySpace> memory_spaces() {
  if (context().backend() == "cpu") return {krait::MemorySpace::host};
  return {krait::MemorySpace::host, krait::MemorySpace::device};
}

// A user's array, on the host or the device.
template <class Item>
class UsersArray {
 public:
  template <class Range>
  UsersArray(const Range& items, krait::MemorySpace space, const krait::Context& where = context())
      : device_(krait::detail::device_of(where).card()),
        buffer_(device_, items.size(), "a test",
                space == krait::MemorySpace::host ? krait::detail::Memory::host : krait::detail::Memory::backend) {
    write({items.begin(), items.end()});
  }

  void write(const std::vector<Item>& items) { device_.copy(buffer_.data(), items.data(), buffer_.bytes()); }
  std::vector<Item> read() const { return buffer_.download(); }
  std::span<Item> span() const { return {buffer_.data(), buffer_.size()}; }

 private:
  krait::detail::Device& device_;
  krait::detail::Buffer<Item> buffer_;
};

}  // namespace test
