#include "exec/backends.hpp"

#include "core/fail.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail {
namespace {

std::string why_no_gpu() {
#ifdef KRAIT_WITH_CUDA
  return cuda::why_no_gpu();
#else
  return "this Krait was built without CUDA";
#endif
}

Backend choose(const Communicator& comm, std::string_view request) {
  if (request.empty()) return comm.combine(why_no_gpu().empty() ? 0 : 1) == 0 ? Backend::cuda : Backend::cpu;
  if (request == name(Backend::cpu)) return Backend::cpu;
  return request == name(Backend::cuda) ? Backend::cuda : Backend::replay;
}

}  // namespace

std::string_view backend_names() {
#ifdef KRAIT_WITH_REPLAY
  return "cpu|cuda|replay";
#else
  return "cpu|cuda";
#endif
}

std::string_view name(Backend backend) {
  if (backend == Backend::cpu) return "cpu";
  return backend == Backend::cuda ? "cuda" : "replay";
}

std::unique_ptr<Device> open_device(const Communicator& comm, std::string_view request, const GpuResources& resources) {
  const Backend backend = choose(comm, request);
  std::vector<GpuIdentity> visible;
  std::optional<int> wanted = resources.device;
  comm.agree([&] {
    if (backend != Backend::cuda) return;
    if (!why_no_gpu().empty()) fail("-backend cuda needs a GPU: {}", why_no_gpu());
#ifdef KRAIT_WITH_CUDA
    visible = cuda::visible_gpus();
    if (resources.stream && !wanted) wanted = cuda::current_gpu();
#endif
  });
  const Placement placement = find_placement(comm, visible, wanted);
  std::unique_ptr<Device> device;
  comm.agree([&] {
#ifdef KRAIT_WITH_CUDA
    if (backend == Backend::cuda) device = cuda::open(comm, placement, resources);
#endif
#ifdef KRAIT_WITH_REPLAY
    if (backend == Backend::replay) device = replay::open(comm, placement, resources);
#endif
    if (backend == Backend::cpu) device = cpu::open(comm, placement, resources);
  });
  return device;
}

template <class Table>
const Table& table([[maybe_unused]] Backend backend) {
#ifdef KRAIT_WITH_CUDA
  if (backend == Backend::cuda) return cuda::table<Table>();
#endif
#ifdef KRAIT_WITH_REPLAY
  if (backend == Backend::replay) return replay::table<Table>();
#endif
  return cpu::table<Table>();
}

template const PatternOps& table(Backend);

#define KRAIT_INSTANTIATE(T)                   \
  template const EditOps<T>& table(Backend);   \
  template const VectorOps<T>& table(Backend); \
  template const MatrixOps<T>& table(Backend); \
  template const LaneOps<T>& table(Backend);   \
  template const FactorOps<T>& table(Backend); \
  template const Methods<T>& table(Backend);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
