// A portable source is compiled once for each back end, inside the namespace KRAIT_BACKEND: by g++ for the CPU and by
// nvcc for the GPU. The build also points "executor.hpp" and the "*_kernels.hpp" headers at that back end's folders.
#pragma once

#include <cstdint>
#include <limits>

#ifdef __CUDACC__
#define KRAIT_INLINE __host__ __device__ __forceinline__
#define KRAIT_KERNEL_INLINE __device__ __forceinline__
#define KRAIT_LAMBDA [=] __device__
#else
// A function for the host and for kernels; one for kernels only; and a kernel's body, which captures by value.
#define KRAIT_INLINE inline
#define KRAIT_KERNEL_INLINE inline
#define KRAIT_LAMBDA [=]
#endif

namespace krait::detail {

using Local = std::int32_t;   // A row or column within one rank.
using Offset = std::int32_t;  // An entry within one rank's matrix.

// The margin lets kernels round a count up to whole blocks.
constexpr std::int64_t most_local_items = std::numeric_limits<Local>::max() - 1023;

// Narrows a count of this rank's to 32 bits, and throws if it does not fit.
Local checked_count(std::int64_t count, const char* what = "entries of a matrix");

}  // namespace krait::detail
