#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace test {

// A new folder, removed with its files at the end of the scope.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string path(const std::string& name) const { return root_ / name; }

  // Returns the path.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path root_;
};

std::string read_file(const std::string& path);
std::vector<std::string> split(const std::string& text, char separator);

// Empty if it is not set.
std::string environment(const char* variable);

}  // namespace test
