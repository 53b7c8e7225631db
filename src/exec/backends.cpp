#include "exec/backends.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <variant>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "exec/scalar_list.hpp"
#include "exec/terms.hpp"

namespace krait::detail {
namespace {

// In the order of the enum.
constexpr auto names = std::to_array<std::string_view>({"cpu", "cuda", "replay"});

#ifdef KRAIT_WITH_REPLAY
constexpr bool has_replay = true;
#else
constexpr bool has_replay = false;
#endif

[[noreturn]] void fail_as_missing(Backend backend) {
  fail("this Krait was built without the back end {}", name(backend));
}

#ifdef KRAIT_WITH_CUDA
// Collective. The first rank's that has a reason.
GpuLack first_lack(const Communicator& comm, const GpuLack& own) {
  const int first = comm.allreduce(Smallest<int>{own.reason.empty() ? comm.size() : comm.rank()}).value;
  if (first == comm.size()) return {};
  const bool is_everywhere = comm.all_equal(std::hash<std::string>()(own.reason));
  return {comm.broadcast(own.reason, first) + (is_everywhere ? "" : fmt::format(" (on rank {})", first)),
          comm.broadcast(own.deserves_warning, first)};
}

// Collective.
std::variant<Placement, GpuLack> place_on_gpus(const Communicator& comm, std::optional<int> group_size,
                                               const GpuResources& resources) {
  if (GpuLack lack = first_lack(comm, cuda::why_no_gpu()); !lack.reason.empty()) return lack;
  std::vector<GpuIdentity> visible;
  std::optional<int> wanted = resources.device;
  comm.share_errors([&] {
    visible = cuda::visible_gpus();
    if (resources.stream && !wanted) wanted = cuda::current_gpu();
  });
  // A program that gives an allocator expects each rank's objects to come from it.
  const bool has_allocator = comm.allreduce(resources.allocate || resources.deallocate ? 1 : 0) > 0;
  const Placement placement =
      find_placement(comm, visible, wanted, group_size.value_or(has_allocator ? 1 : comm.size()));
  GpuLack lack =
      first_lack(comm, {placement.driver == comm.rank() ? cuda::why_unfit(placement.gpu.value()) : "", true});
  if (lack.reason.empty()) return placement;
  return lack;
}
#else
std::variant<Placement, GpuLack> place_on_gpus(const Communicator& /*comm*/, std::optional<int> /*group_size*/,
                                               const GpuResources& /*resources*/) {
  return GpuLack{"this Krait was built without CUDA"};
}
#endif

}  // namespace

// cuda is offered in any build, so that a request for it is told why there is no GPU.
std::string_view backend_names() {
  static const std::string joined = [] {
    std::string text;
    for (const std::string_view one : names) {
      if (has_replay || one != name(Backend::replay)) text.append(text.empty() ? "" : "|").append(one);
    }
    return text;
  }();
  return joined;
}

std::string_view name(Backend backend) { return names.at(static_cast<std::size_t>(backend)); }

Hardware choose_hardware(const Communicator& comm, std::string_view request, std::optional<int> group_size,
                         const GpuResources& resources) {
  if (request == name(Backend::replay)) {
    const std::vector<GpuIdentity> stand_ins{{0}, {1}};
    return {Backend::replay, find_placement(comm, resources.device ? stand_ins : std::vector<GpuIdentity>(),
                                            resources.device, group_size.value_or(1))};
  }
  if (request != name(Backend::cpu)) {
    const std::variant<Placement, GpuLack> found = place_on_gpus(comm, group_size, resources);
    if (const auto* placement = std::get_if<Placement>(&found)) return {Backend::cuda, *placement};
    const auto& lack = std::get<GpuLack>(found);
    if (!request.empty()) fail("-backend cuda needs a GPU: {}", lack.reason);
    static std::once_flag warned;
    if (lack.deserves_warning && comm.rank() == 0)
      std::call_once(warned, warn, fmt::format("computing on the CPU, since {}", lack.reason));
  }
  return {Backend::cpu, find_placement(comm, {}, {})};
}

std::unique_ptr<Device> open_device(const Communicator& comm, const Hardware& hardware, const GpuResources& resources) {
  switch (hardware.backend) {
    case Backend::cpu: return cpu::open(comm, hardware.placement, resources);
    case Backend::cuda:
#ifdef KRAIT_WITH_CUDA
      return cuda::open(comm, hardware.placement, resources);
#endif
      break;
    case Backend::replay:
#ifdef KRAIT_WITH_REPLAY
      return replay::open(comm, hardware.placement, resources);
#endif
      break;
  }
  fail_as_missing(hardware.backend);
}

bool is_device_pointer([[maybe_unused]] Backend backend, [[maybe_unused]] const void* pointer) {
#ifdef KRAIT_WITH_CUDA
  if (backend == Backend::cuda) return cuda::is_device_pointer(pointer);
#endif
  return false;
}

template <class Table>
const Table& table(Backend backend) {
  switch (backend) {
    case Backend::cpu: return cpu::table<Table>();
    case Backend::cuda:
#ifdef KRAIT_WITH_CUDA
      return cuda::table<Table>();
#endif
      break;
    case Backend::replay:
#ifdef KRAIT_WITH_REPLAY
      return replay::table<Table>();
#endif
      break;
  }
  fail_as_missing(backend);
}

template const PatternOps& table(Backend);

#define KRAIT_INSTANTIATE(T)                        \
  template const EditOps<T>& table(Backend);        \
  template const VectorOps<T>& table(Backend);      \
  template const MatrixOps<T>& table(Backend);      \
  template const FormOps<T>& table(Backend);        \
  template const MultiVectorOps<T>& table(Backend); \
  template const FactorOps<T>& table(Backend);      \
  template const Methods<T>& table(Backend);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
