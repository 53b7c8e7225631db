#include <array>

#include "exec/buffer.hpp"
#include "exec/cuda/graph.hpp"

namespace krait::detail::cuda {
namespace {

// A store from a kernel reaches the host sooner than a copy node would.
__global__ void report_gate(const int* gate, int* on_host) {
  if (*gate != 0) *on_host = 1;
}

// Keeps one replay queued behind the one that runs, so the GPU never waits for the host.
class Graph final : public Recording {
 public:
  Graph(Gpu& gpu, const std::function<void()>& body) : gpu_(gpu), closed_(gpu, 1, "a graph", Memory::staging) {
    *closed_.data() = 0;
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
    executable_.reset();
  }

  bool replay() override {
    const Current current = gpu_.make_current();
    check(cudaGraphLaunch(executable_.get(), gpu_.stream()), "launching a graph");
    std::swap(done_[0], done_[1]);
    check(cudaEventRecord(done_[0].get(), gpu_.stream()), "launching a graph");
    check(cudaEventSynchronize(done_[1].get()), "a graph");
    return *static_cast<volatile int*>(closed_.data()) != 0;
  }

  void finish() override {
    gpu_.wait();
    *closed_.data() = 0;
  }

 private:
  Owned<cudaGraph_t, cudaGraphDestroy> capture(const std::function<void()>& body) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(gpu_.own_stream(), cudaStreamCaptureModeThreadLocal), "capturing a graph");
    try {
      body();
    } catch (...) {
      if (cudaStreamEndCapture(gpu_.own_stream(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    report_gate<<<1, 1, 0, gpu_.own_stream()>>>(gpu_.gate(), closed_.data());
    check(cudaStreamEndCapture(gpu_.own_stream(), &graph), "capturing a graph");
    return Owned<cudaGraph_t, cudaGraphDestroy>(graph);
  }

  Gpu& gpu_;
  Buffer<int> closed_;
  std::array<Owned<cudaEvent_t, cudaEventDestroy>, 2> done_;  // Of the latest replay, and of the one before.
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

}  // namespace

std::unique_ptr<Recording> capture_graph(Gpu& gpu, const std::function<void()>& body) {
  return std::make_unique<Graph>(gpu, body);
}

}  // namespace krait::detail::cuda
