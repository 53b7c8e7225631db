#pragma once

struct CUctx_st;

namespace krait::detail::cuda {

// The context that the CUDA runtime uses on a device. It lasts until the process ends, as the runtime's own does.
CUctx_st* primary_context(int ordinal);

// While it lives, this thread's CUDA calls go to the given context; then the thread is as it was. Every call of the
// runtime's, in destructors too, needs one. Restoring with cudaSetDevice would not do: on a thread that has chosen no
// device, it would start device 0 for every rank of a machine.
class Current {
 public:
  explicit Current(CUctx_st* context) noexcept;
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();
};

}  // namespace krait::detail::cuda
