#pragma once

#include <stdexcept>
#include <string>

namespace krait {

/// What Krait throws. The message names the cause and the place.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    invalid_input,          ///< A bad argument, option or file.
    out_of_memory,          ///< On the host or the GPU.
    not_converged,          ///< Only under -ksp_error_if_not_converged.
    system,                 ///< CUDA, MPI or the operating system failed, or a callback threw another type.
    preconditioner_failed,  ///< As at a zero pivot. Only from a Preconditioner: a Solver puts it into its Result.
  };

  /// Not collective. A callback may throw one too.
  explicit Error(const std::string& message, Kind kind = Kind::invalid_input)
      : std::runtime_error(message), kind_(kind) {}

  Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace krait
