#pragma once

#include <vector>

#include "linalg/arrays/host_csr.hpp"

namespace krait::detail {

// Collects one rank's entries from the ranks that read a file. Rows, columns and values are separate arrays, permuted
// one at a time to keep the peak memory low. Nothing here is collective.
template <class T>
class EntryList {
 public:
  explicit EntryList(const Layout& rows);

  // Space reserved for some entries, which any thread may fill.
  class Room {
   public:
    void add(const Entry<T>& entry) {
      *rows_++ = static_cast<Local>(entry.row - first_), *columns_++ = entry.column, *values_++ = entry.value;
    }

   private:
    friend EntryList;
    Index first_ = 0;
    Local* rows_ = nullptr;
    Index* columns_ = nullptr;
    T* values_ = nullptr;
  };

  Room append(int reader, std::size_t count);

  // Sorts each row's columns. Duplicates are summed in the order of the reading ranks, which is the file's order.
  HostCsr<T> to_csr() &&;

 private:
  struct Chunk {
    Buffer<Local> rows;
    Buffer<Index> columns;
    Buffer<T> values;
    std::size_t size = 0;
  };

  struct Run {
    int reader;
    std::size_t chunk, first, size;
  };

  template <class Item>
  Buffer<Item> scatter(Buffer<Item> Chunk::*array, std::size_t count);

  Device* device_;
  Index first_, rows_;
  std::size_t capacity_ = 0;
  std::vector<Chunk> chunks_;
  std::vector<Run> runs_;
};

}  // namespace krait::detail
