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

namespace cuda {
std::string why_no_gpu();  // Empty if there is one.
std::vector<GpuIdentity> visible_gpus();
int current_gpu();
}  // namespace cuda

// The names that -backend takes in this build, joined by '|'.
std::string_view backend_names();
std::string_view name(Backend backend);

// Collective. An empty request means the GPU if every rank has one.
std::unique_ptr<Device> open_device(const Communicator& comm, std::string_view request, const GpuResources& resources);

}  // namespace krait::detail
