#include "exec/cuda/gpu.hpp"
#include "exec/transport.hpp"

#ifdef KRAIT_WITH_NCCL
#include "comm/nccl.hpp"
#endif

namespace krait::detail::cuda {

#ifdef KRAIT_WITH_NCCL
namespace {

// All its work is on the second stream, so that no two of NCCL's kernels ever run at once.
class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(Gpu& gpu) : gpu_(gpu) {
    const Current current = gpu.make_current();
    nccl_ = std::make_unique<Nccl>(gpu.comm());
  }

  ~NcclTransport() override {
    const Current current = gpu_.make_current();
    cudaStreamSynchronize(gpu_.stream());
    nccl_.reset();
  }

  std::string describe() const override { return "nccl (NCCL, on device memory)"; }
  bool can_be_recorded() const override { return true; }
  Memory memory_for_sums() const override { return Memory::backend; }

  void start_exchange(const Messages& messages) override {
    on_branch([&] { nccl_->exchange(messages, gpu_.branch_stream()); });
  }

  void finish_exchange(const Messages& /*messages*/) override { gpu_.merge(); }

  void sum(Reals values) override {
    start_sum(values);
    finish_sum(values);
  }

  void start_sum(Reals values) override {
    on_branch([&] { nccl_->sum(values, gpu_.branch_stream()); });
  }

  void finish_sum(Reals /*values*/) override { gpu_.merge(); }

 private:
  template <class Work>
  void on_branch(const Work& work) {
    const Current current = gpu_.make_current();
    gpu_.branch();
    gpu_.comm().abort_on_lone_error(work);
  }

  Gpu& gpu_;
  std::unique_ptr<Nccl> nccl_;
};

}  // namespace

std::string Gpu::why_no_nccl() const { return Nccl::why_absent(); }

std::unique_ptr<Transport> Gpu::open_nccl() { return std::make_unique<NcclTransport>(*this); }
#else
std::string Gpu::why_no_nccl() const { return Device::why_no_nccl(); }

std::unique_ptr<Transport> Gpu::open_nccl() { return Device::open_nccl(); }
#endif

}  // namespace krait::detail::cuda
