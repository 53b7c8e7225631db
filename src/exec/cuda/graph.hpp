#pragma once

#include <functional>
#include <memory>

#include "exec/cuda/gpu.hpp"

namespace krait::detail::cuda {

// Captures the kernels that `body` launches under the GPU's present gate.
std::unique_ptr<Recording> capture_graph(Gpu& gpu, const std::function<void()>& body);

}  // namespace krait::detail::cuda
