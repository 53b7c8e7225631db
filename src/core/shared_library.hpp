#pragma once

#include <dlfcn.h>

#include <string>

namespace krait::detail {

// An optional library, loaded at run time so that a program starts where it is not installed. It is never unloaded.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name)
      : file_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)), fault_(file_ ? "" : dlerror()) {}

  // Why the library, or a function that was asked for, is missing. Empty if nothing is.
  const std::string& fault() const { return fault_; }

  template <class Function>
  Function find(const char* name) {
    void* function = file_ ? dlsym(file_, name) : nullptr;
    if (file_ && !function) fault_ = dlerror();
    return reinterpret_cast<Function>(function);
  }

 private:
  void* file_;
  std::string fault_;
};

}  // namespace krait::detail
