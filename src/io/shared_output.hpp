#pragma once

#include <functional>
#include <krait/layout.hpp>
#include <optional>
#include <string>

#include "io/output_file.hpp"

namespace krait::detail {

// A file that rank 0 writes, gathering the other ranks' rows one batch at a time. All functions are collective.
class SharedOutput {
 public:
  SharedOutput(const Context& context, std::string path);

  // Only rank 0's bytes are written.
  void write(std::string_view bytes);

  // bytes_of(first, count) is called for some of this rank's rows at a time.
  using RowBytes = std::function<std::string(Index first, Index count)>;
  void write_rows(const Layout& layout, Index entries, const RowBytes& bytes_of);

  void commit();

 private:
  Context context_;
  std::string path_;
  std::optional<OutputFile> file_;
};

}  // namespace krait::detail
