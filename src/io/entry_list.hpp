#pragma once

#include <vector>

#include "linalg/host_csr.hpp"

namespace krait::detail {

// The entries of one rank's rows, as they come from the ranks that read a file. Rows, columns and values are kept
// apart and sorted one after the other, so that the peak stays low. Nothing here is collective.
template <class T>
class EntryList {
 public:
  explicit EntryList(const Layout& rows);

  // Makes room for so many calls of add().
  void expect(int reader, std::size_t count);

  void add(const Entry<T>& entry) {
    Chunk& chunk = chunks_.back();
    chunk.rows.data()[chunk.size] = static_cast<Local>(entry.row - first_);
    chunk.columns.data()[chunk.size] = entry.column;
    chunk.values.data()[chunk.size++] = entry.value;
    ++runs_.back().size;
  }

  // Each row's columns rise. Repeats are added by rising reader, which is the file's order.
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
