#pragma once

#include "exec/buffer.hpp"
#include "exec/cuda/gpu.hpp"

namespace krait::detail::cuda {

// CUB's functions are called twice: with no workspace, they tell how much they need.
template <class Call>
void with_workspace(Gpu& gpu, const char* action, const Call& call) {
  const Current current = gpu.make_current();
  std::size_t bytes = 0;
  check(call(nullptr, bytes), action);
  const Buffer<std::byte> workspace(gpu, bytes, action);
  check(call(workspace.data(), bytes), action);
}

}  // namespace krait::detail::cuda
