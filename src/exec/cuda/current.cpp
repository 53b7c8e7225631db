#include "exec/cuda/current.hpp"

#include <cuda.h>

#include <cstdint>

#include "exec/backends.hpp"
#include "exec/cuda/gpu.hpp"

namespace krait::detail::cuda {
namespace {

// Found at run time, because a binary that linked the driver would not start on a machine without one.
struct Driver {
  template <class Function>
  static Function find(const char* name) {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr), name);
    return reinterpret_cast<Function>(function);
  }

  decltype(&cuDeviceGet) device = find<decltype(device)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain = find<decltype(retain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxPushCurrent) push = find<decltype(push)>("cuCtxPushCurrent");
  decltype(&cuCtxPopCurrent) pop = find<decltype(pop)>("cuCtxPopCurrent");
  decltype(&cuPointerGetAttributes) look_at = find<decltype(look_at)>("cuPointerGetAttributes");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

}  // namespace

CUctx_st* primary_context(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check_library(driver().device(&device, ordinal), "choosing the GPU");
  check_library(driver().retain(&context, device), "starting the GPU");
  return context;
}

bool is_device_pointer(const void* pointer) {
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  unsigned type = 0, is_managed = 0;
  void* answers[] = {&type, &is_managed};
  driver().look_at(2, asked, answers, reinterpret_cast<std::uintptr_t>(pointer));
  return type == CU_MEMORYTYPE_DEVICE && is_managed == 0;
}

// Errors are ignored here, because the CUDA call between the push and the pop reports them.
Current::Current(CUctx_st* context) noexcept { driver().push(context); }

Current::~Current() {
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

}  // namespace krait::detail::cuda
