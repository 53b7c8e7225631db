#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace krait::detail {

// Writes a file atomically, compressed if its name ends in ".gz". Until commit() the data goes to an unnamed temporary
// file, which a killed process cannot leave behind; where that is unsupported, as on NFS, to one ending in ".part". A
// device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);

  // Throws if the constructor would. It does not open a pipe, since closing that again would signal end-of-file.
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
