#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;

namespace krait::detail {

class InputFile {
 public:
  explicit InputFile(std::string path);

  const std::string& path() const { return path_; }
  bool is_compressed() const;

  // The next byte, which stays unread, or -1.
  int peek();

  // Returns the number of bytes read, which falls short only at the end of the file.
  std::size_t read(std::span<char> bytes);

  // Fails on a pipe, and beyond the largest possible file size.
  [[nodiscard]] bool seek(std::int64_t position);

 private:
  void check() const;

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace krait::detail
