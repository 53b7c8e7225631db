#pragma once

#include <span>
#include <vector>

#include "exec/buffer.hpp"
#include "kernels/csr.hpp"
#include "linalg/arrays/vector_ops.hpp"

namespace krait::detail {

// A host copy of the local block's values. Reassembling into it takes less time and memory than storing the blocks.
template <class T>
class HostValues {
 public:
  HostValues(Device& device, const CsrView<T>& block)
      : offsets_(readable(device, block.offsets, std::size_t(block.rows) + 1)),
        columns_(readable(device, block.columns, block.entries)),
        values_(host_copy(device, block.values, block.entries)) {}

  // Sets or adds values[j] at the local column columns[j] of a row. Appends j to `missing` if there is no such entry.
  void put(Insertion how, Local row, std::span<const Local> columns, const T* values, std::vector<Local>& missing) {
    const Local* stored = columns_.data() + offsets_.data()[row];
    T* entries = values_.data() + offsets_.data()[row];
    const Offset length = offsets_.data()[row + 1] - offsets_.data()[row];
    if (guesses_.size() < columns.size()) guesses_.resize(columns.size());
    const auto holds = [&](Offset k, Local column) { return k >= 0 && k < length && stored[k] == column; };
    Offset k = -1;
    for (Local j = 0; j < std::ssize(columns); ++j) {
      // Before searching, try the previous row's position (often the same node), then the next position.
      if (holds(guesses_[j], columns[j])) {
        k = guesses_[j];
      } else {
        k = guesses_[j] = holds(k + 1, columns[j]) ? k + 1 : find(stored, 0, length, columns[j]);
      }
      if (k < 0) {
        missing.push_back(j);
      } else {
        entries[k] = how == Insertion::add ? entries[k] + values[j] : values[j];
      }
    }
  }

  Buffer<T> values() && { return std::move(values_); }

 private:
  template <class Item>
  static Buffer<Item> host_copy(Device& device, const Item* items, std::size_t count) {
    Buffer<Item> copy(device, count, "the values that wait for assembly", Memory::host);
    device.copy(copy.data(), items, copy.bytes());
    device.wait();
    return copy;
  }

  template <class Item>
  static Buffer<Item> readable(Device& device, const Item* items, std::size_t count) {
    return device.computes_in_host_memory() ? Buffer<Item>::borrow(device, items, count)
                                            : host_copy(device, items, count);
  }

  Buffer<Offset> offsets_;
  Buffer<Local> columns_;
  Buffer<T> values_;
  std::vector<Offset> guesses_;
};

}  // namespace krait::detail
