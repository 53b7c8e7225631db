// The standard library's failure to allocate does not say how much was wanted. In the command, it does.
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <new>

namespace {

class NoRoom final : public std::bad_alloc {
 public:
  explicit NoRoom(std::size_t bytes) {
    fmt::format_to_n(text_.data(), text_.size() - 1, "out of host memory: an array needs {} bytes", bytes);
  }

  const char* what() const noexcept override { return text_.data(); }

 private:
  std::array<char, 80> text_{};
};

}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes + (bytes == 0 ? 1 : 0));
}

void* operator new(std::size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow)) return block;
  throw NoRoom(bytes);
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
