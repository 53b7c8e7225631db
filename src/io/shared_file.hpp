#pragma once

#include <memory>
#include <string>

#include "exec/runtime.hpp"
#include "io/entry_list.hpp"
#include "io/reader.hpp"

namespace krait::detail {

template <class T>
struct Dealt {
  EntryList<T> main, rhs;
};

// Reads a file in batches and sends each entry to its owner at once, so no rank holds more than its own entries and one
// batch. If the file can be split and all ranks see it, each reads a part; otherwise rank 0 reads it all. All
// functions are collective.
class SharedFile {
 public:
  SharedFile(const Context& context, std::string path, double largest, std::optional<Index> plain_length = {},
             bool takes_several_vectors = false);

  const FileContents& contents() const { return contents_; }

  enum class Shape {
    as_stored,
    one_column,  // Row after row.
    rhs_only
  };

  template <class T>
  Dealt<T> deal(const Layout& layout, Shape shape = Shape::as_stored);

 private:
  // Tracks underflow in the conversion to single precision. `largest` is for the matrix, then the right-hand side.
  struct Narrowing {
    Largest<double> largest[2] = {{0}, {0}};
    Index lost = 0;

    void add(const FileEntry& entry);
    void operator+=(const Narrowing& other);
  };

  void share_out();
  void judge_narrowing() const;
  void warn(const std::string& text) const;

  template <class T>
  bool read_batches(const Layout& layout, Shape shape, Dealt<T>& own, ItemsByRank<Entry<T>>& outgoing);

  const Communicator& comm_;
  StatusLine::Mode status_line_;
  std::string path_;
  ReadRequest request_;
  std::unique_ptr<Reader> reader_;
  FileContents contents_;
  Narrowing narrowing_;
};

}  // namespace krait::detail
