#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/no_traps.hpp"
#include "exec/cpu/host_executor.hpp"

namespace krait::detail::cpu {

// Runs each kernel at once, on OpenMP's threads.
class ThreadedQueue : public Device {
 public:
  ThreadedQueue(const Communicator& comm, const Placement& placement) : Device(Backend::cpu, comm, placement) {}

  std::string hardware() const override;

  void zero(void* block, std::size_t bytes) override;
  void wait() override {}

  static int chunks(Local n) { return std::clamp(n / shortest_chunk, 1, most_chunks); }

  template <class F>
  void for_chunks(Local n, const F& f) {
    if (gate_is_closed()) return;
    count_kernel();
    const int count = chunks(n);
    // Chunks start on cache lines, and on the windows of the sliced format.
    const auto start = [=](int chunk) { return chunk == count ? n : Local(std::int64_t{n} * chunk / count) & ~511; };
    if (count == 1) return f(0, 0, n);
#pragma omp parallel for schedule(static) num_threads(threads())
    for (int chunk = 0; chunk < count; ++chunk) {
      const NoTraps no_traps;
      f(chunk, start(chunk), start(chunk + 1));
    }
  }

  template <class F>
  void once(const F& f) {
    if (!gate_is_closed()) f();
  }

 protected:
  void queue_copy(void* to, const void* from, std::size_t bytes) override;

 private:
  // About the work that waking the threads costs.
  static constexpr Local shortest_chunk = 2048;

  bool gate_is_closed() const { return gate() != nullptr && *gate() != 0; }
};

using Executor = HostExecutor<ThreadedQueue>;

inline Executor& executor(Device& device) { return static_cast<Executor&>(device); }

}  // namespace krait::detail::cpu
