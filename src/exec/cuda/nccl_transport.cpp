#include "exec/cuda/gpu.hpp"
#include "exec/transport.hpp"

#ifdef KRAIT_WITH_NCCL
#include <chrono>
#include <future>
#include <thread>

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
    nccl_ = std::make_shared<Nccl>(gpu.comm());
    try_out();
    gpu.watch_while_waiting([this] { end_job_if_broken(); });
  }

  ~NcclTransport() override {
    const Current current = gpu_.make_current();
    gpu_.drain(gpu_.stream());
    gpu_.watch_while_waiting(nullptr);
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
  static constexpr std::chrono::seconds time_to_connect{60}, time_to_abort{5};

  // NCCL connects at its first operations, so only those show whether it works. It throws on all ranks if not.
  void try_out() {
    const Communicator& comm = gpu_.comm();
    Buffer<double> numbers = make_buffer<double>(gpu_, 3, "messages");
    numbers.zero();
    const Route next{(comm.rank() + 1) % comm.size(), 0, 1},
        previous{(comm.rank() + comm.size() - 1) % comm.size(), 0, 1};
    try {
      comm.share_errors_or_abort([&] {
        gpu_.branch();
        nccl_->sum(std::span(numbers.data(), 1), gpu_.branch_stream());
        nccl_->exchange({{&next, 1}, numbers.data() + 1, {&previous, 1}, numbers.data() + 2, sizeof(double)},
                        gpu_.branch_stream());
      });
      const auto deadline = std::chrono::steady_clock::now() + time_to_connect;
      while (comm.allreduce(cudaStreamQuery(gpu_.branch_stream()) == cudaErrorNotReady ? 1 : 0) > 0) {
        comm.share_errors([&] {
          if (std::chrono::steady_clock::now() > deadline)
            throw Error("NCCL's first messages did not arrive", Error::Kind::system);
          require_no_fault();
        });
      }
      comm.share_errors([&] { require_no_fault(); });
    } catch (const Error&) {
      abort();
      throw;
    }
  }

  void require_no_fault() const {
    if (const std::string fault = nccl_->fault(); !fault.empty()) throw Error(fault, Error::Kind::system);
  }

  void end_job_if_broken() {
    if (Communicator::can_send()) comm_.make_progress();
    const std::string fault = nccl_->fault();
    if (fault.empty()) return;
    abort();
    comm_.abort_job(Error(fault, Error::Kind::system));
  }

  // On another thread, so that the job ends even if NCCL does not return.
  void abort() const {
    std::packaged_task<void()> task([nccl = nccl_] { nccl->abort(); });
    const std::future<void> aborted = task.get_future();
    std::thread(std::move(task)).detach();
    aborted.wait_for(time_to_abort);
  }

  template <class Work>
  void on_branch(const Work& work) {
    const Current current = gpu_.make_current();
    gpu_.branch();
    gpu_.comm().abort_on_lone_error(work);
  }

  Gpu& gpu_;
  const Communicator& comm_ = gpu_.comm();
  std::shared_ptr<Nccl> nccl_;
};

}  // namespace

std::string Gpu::why_no_nccl() const { return Nccl::why_absent(); }

std::unique_ptr<Transport> Gpu::open_nccl() { return std::make_unique<NcclTransport>(*this); }
#else
std::string Gpu::why_no_nccl() const { return Device::why_no_nccl(); }

std::unique_ptr<Transport> Gpu::open_nccl() { return Device::open_nccl(); }
#endif

}  // namespace krait::detail::cuda
