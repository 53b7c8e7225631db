#pragma once

#include <array>

#include "exec/runtime.hpp"
#include "support/files.hpp"
#include "support/systems.hpp"

namespace test {

// Rank 0's folder, for files that all ranks see. All is collective.
class SharedFolder {
 public:
  std::string path(const std::string& name) const {
    std::array<char, 1024> letters{};
    own_.path(name).copy(letters.data(), letters.size() - 1);
    return krait::detail::runtime(context()).comm->broadcast(letters, 0).data();
  }

  std::string write(const std::string& name, const std::string& content) const {
    context().synchronize();
    own_.write(name, content);
    context().synchronize();
    return path(name);
  }

 private:
  Folder own_;
};

}  // namespace test
