#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace krait::detail {

// A file that takes its place only when it is whole, compressed if its name ends in ".gz". Until then it has no name,
// so that no kill can leave it behind; or on a file system that cannot do that, such as NFS, one that ends in ".part".
// A device or a pipe is written to as it is.
class OutputFile {
 public:
  explicit OutputFile(std::string path);

  // Throws if the constructor would, but does not open a pipe, whose reader would see its end.
  static void check(const std::string& path);

  void write(std::string_view bytes);
  void commit();

 private:
  struct Draft {
    Draft() = default;
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    int descriptor = -1;
    std::string name;
    bool has_name = false;
  };

  void open_draft();
  void require(bool has_worked) const;

  std::string path_;
  std::filesystem::path target_;
  Draft draft_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace krait::detail
