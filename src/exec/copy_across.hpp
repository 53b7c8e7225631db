#pragma once

#include "exec/device.hpp"

namespace krait::detail {

// Between the host and the GPU, for a user's array that kernels cannot reach. It is complete on return.
void copy_across(Device& device, void* to, const void* from, std::size_t bytes);

}  // namespace krait::detail
