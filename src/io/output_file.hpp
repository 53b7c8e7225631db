#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace krait::detail {

// A file that takes its place only when it is whole, compressed if its name ends in ".gz".
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void commit();

 private:
  [[noreturn]] void refuse() const;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;  // Empty for a device or a pipe, which must be written to, not replaced.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace krait::detail
