// The way from code that is compiled once into code that is compiled for each back end.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "comm/placement.hpp"
#include "exec/device.hpp"

namespace krait::detail {

// Each back end has one table of each kind, for each scalar type where it takes one. Their layers define them.
class PatternOps;
template <class T>
class VectorOps;
template <class T>
class MatrixOps;
template <class T>
class EditOps;
template <class T>
class FormOps;
template <class T>
class MultiVectorOps;
template <class T>
class FactorOps;
template <class T>
struct Methods;

template <class Table>
const Table& table(Backend backend);

#define KRAIT_DECLARE_BACKEND(name)                                                                                  \
  namespace name {                                                                                                   \
  std::unique_ptr<Device> open(const Communicator& comm, const Placement& placement, const GpuResources& resources); \
  template <class Table>                                                                                             \
  const Table& table();                                                                                              \
  }

KRAIT_DECLARE_BACKEND(cpu)
KRAIT_DECLARE_BACKEND(cuda)
KRAIT_DECLARE_BACKEND(replay)  // The tests define it.

// In a back end's namespace: makes an object of the second type its table of the first.
#define KRAIT_PROVIDE_TABLE(Table, ...)  \
  template <>                            \
  const Table& table<Table>() {          \
    static const auto one = __VA_ARGS__; \
    return one;                          \
  }

#define KRAIT_PROVIDE_TABLE_FOR(T, Table, Own) KRAIT_PROVIDE_TABLE(Table<T>, Own<T>())

struct GpuLack {
  std::string reason = {};        // Empty if there is a GPU.
  bool deserves_warning = false;  // The machine seems to have one.
};

namespace cuda {
GpuLack why_no_gpu();
std::string why_unfit(int ordinal);  // Empty if Krait can run on it.
std::vector<GpuIdentity> visible_gpus();
int current_gpu();
bool is_device_pointer(const void* pointer);
}  // namespace cuda

// The names that -backend takes in this build, joined by '|'.
std::string_view backend_names();
std::string_view name(Backend backend);

struct Hardware {
  Backend backend;
  Placement placement;
};

// Collective. An empty request means the GPU, if every rank has one that Krait can run on. By default, all the ranks on
// one GPU form a group.
Hardware choose_hardware(const Communicator& comm, std::string_view request, std::optional<int> group_size,
                         const GpuResources& resources);

// Neither is collective, and the second starts no GPU.
std::unique_ptr<Device> open_device(const Communicator& comm, const Hardware& hardware, const GpuResources& resources);
bool is_device_pointer(Backend backend, const void* pointer);

}  // namespace krait::detail
