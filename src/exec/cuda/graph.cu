#include <array>

#include "exec/buffer.hpp"
#include "exec/cuda/executor.hpp"
#include "exec/cuda/graph.hpp"

namespace krait::detail::cuda {
namespace {

// Counts the replays, and tells the host of the last one that left the gate open. A store from a kernel reaches it
// sooner than a copy node would.
struct GateReport {
  const int* gate;
  long *replays, *last_open;

  __device__ void operator()() const {
    const bool is_open = *gate == 0;
    const long replay = ++*replays;
    if (is_open) *last_open = replay;
  }
};

// Keeps one replay queued behind the one that runs, so the GPU never waits for the host.
class Graph final : public Recording {
 public:
  Graph(Gpu& gpu, const std::function<void()>& body)
      : gpu_(gpu), counter_(gpu, 1, "a graph"), last_open_(gpu, 1, "a graph", Memory::staging) {
    counter_.zero();
    *last_open_.data() = 0;
    for (auto& event : done_) {
      cudaEvent_t created = nullptr;
      check(cudaEventCreateWithFlags(&created, cudaEventDisableTiming), "creating an event");
      event.reset(created);
    }
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, capture(body).get()), "instantiating a graph");
    executable_.reset(executable);
  }

  ~Graph() override {
    const Current current = gpu_.make_current();
    done_ = {};
    // NCCL cannot close while a graph holds its messages.
    has_messages_ ? executable_.reset() : gpu_.retire(executable_.release());
  }

  bool replay() override {
    const Current current = gpu_.make_current();
    check(cudaGraphLaunch(executable_.get(), gpu_.stream()), "launching a graph");
    std::swap(done_[0], done_[1]);
    check(cudaEventRecord(done_[0].get(), gpu_.stream()), "launching a graph");
    check(gpu_.reach(done_[1].get()), "a graph");
    // The replay just queued may have run too, but cannot change this answer.
    const long before = replays_++;
    return before > finished_ && *static_cast<volatile long*>(last_open_.data()) < before;
  }

  void finish() override {
    gpu_.wait();
    finished_ = replays_;
  }

 private:
  Owned<cudaGraph_t, cudaGraphDestroy> capture(const std::function<void()>& body) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(gpu_.own_stream(), cudaStreamCaptureModeThreadLocal), "capturing a graph");
    try {
      gpu_.while_recording([&] {
        body();
        const GateReport report{gpu_.gate(), counter_.data(), last_open_.data()};
        const Device::Gate open(gpu_, nullptr);
        executor(gpu_).once(report);
      });
    } catch (...) {
      if (cudaStreamEndCapture(gpu_.own_stream(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    check(cudaStreamEndCapture(gpu_.own_stream(), &graph), "capturing a graph");
    return Owned<cudaGraph_t, cudaGraphDestroy>(graph);
  }

  Gpu& gpu_;
  const bool has_messages_ = gpu_.transport() != nullptr;
  Buffer<long> counter_, last_open_;
  long replays_ = 0, finished_ = 0;
  std::array<Owned<cudaEvent_t, cudaEventDestroy>, 2> done_;  // Of the latest replay, and of the one before.
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

}  // namespace

std::unique_ptr<Recording> capture_graph(Gpu& gpu, const std::function<void()>& body) {
  return std::make_unique<Graph>(gpu, body);
}

}  // namespace krait::detail::cuda
