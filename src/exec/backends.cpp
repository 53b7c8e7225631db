#include "exec/backends.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "exec/scalar_list.hpp"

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

std::string why_no_gpu() {
#ifdef KRAIT_WITH_CUDA
  return cuda::why_no_gpu();
#else
  return "this Krait was built without CUDA";
#endif
}

Backend choose(const Communicator& comm, std::string_view request) {
  if (request.empty()) return comm.allreduce(why_no_gpu().empty() ? 0 : 1) == 0 ? Backend::cuda : Backend::cpu;
  const auto found = std::ranges::find(names, request);
  if (found == names.end()) fail("there is no back end '{}'", request);
  return static_cast<Backend>(found - names.begin());
}

std::unique_ptr<Device> open_backend(Backend backend, const Communicator& comm, const Placement& placement,
                                     const GpuResources& resources) {
  switch (backend) {
    case Backend::cpu: return cpu::open(comm, placement, resources);
    case Backend::cuda:
#ifdef KRAIT_WITH_CUDA
      return cuda::open(comm, placement, resources);
#endif
      break;
    case Backend::replay:
#ifdef KRAIT_WITH_REPLAY
      return replay::open(comm, placement, resources);
#endif
      break;
  }
  fail_as_missing(backend);
}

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

std::unique_ptr<Device> open_device(const Communicator& comm, std::string_view request, const GpuResources& resources) {
  const Backend backend = choose(comm, request);
  std::vector<GpuIdentity> visible;
  std::optional<int> wanted = resources.device;
  comm.share_errors([&] {
    if (backend != Backend::cuda) return;
    if (!why_no_gpu().empty()) fail("-backend cuda needs a GPU: {}", why_no_gpu());
#ifdef KRAIT_WITH_CUDA
    visible = cuda::visible_gpus();
    if (resources.stream && !wanted) wanted = cuda::current_gpu();
#endif
  });
  const Placement placement = find_placement(comm, visible, wanted);
  std::unique_ptr<Device> device;
  comm.share_errors([&] { device = open_backend(backend, comm, placement, resources); });
  return device;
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
