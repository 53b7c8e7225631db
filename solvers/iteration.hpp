#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "core/status_line.hpp"
#include "exec/buffer.hpp"
#include "exec/loop.hpp"
#include "solvers/progress.hpp"

namespace krait::detail {

// The host's side of a method's loop: it runs the steps, collects the norms, and calls the monitor.
template <class R>
class Iteration {
 public:
  // Any reason but `iterating` stops the method.
  using Monitor = std::function<Reason(int iteration, double norm)>;

  // With Mode::eager, no method's steps are recorded.
  Iteration(Device& device, Local rows, Loop::Body body, Loop::Mode mode, StatusLine::Mode status_line);

  // For a method.

  Progress<R>* progress() const { return progress_.data(); }

  // Repeats `step` until the Progress stops or pauses; see Loop for what a step may do. A method that knows when it
  // will pause at the latest says so, and is spared surplus steps. Returns whether it paused.
  bool repeat(const std::function<void()>& step, Loop::Mode mode = Loop::Mode::recorded,
              int most_steps = std::numeric_limits<int>::max());

  // For a method that runs on the host, in place of the two above.

  // Tests the norm after so many more iterations. Returns whether to go on. A method that is done says why.
  bool report(R norm, int iterations, Reason done = Reason::iterating);

  // As Progress::end.
  void end(Reason why);

  // For the solver.

  // Starts a solve. With a monitor, each step is waited for.
  void begin_solve(Monitor monitor);

  // Starts a run of the method, which goes on from the iterations so far. Its norms are in multiples of `unit`.
  void begin_pass(Progress<R> start, double unit);

  const Progress<R>& latest() const { return latest_; }
  std::vector<double> end_solve();

 private:
  void fetch_norms();
  void between_steps();

  Device& device_;
  Buffer<Progress<R>> progress_;
  Buffer<R> ring_;
  Loop loop_;
  Loop::Mode mode_;
  StatusLine::Mode status_mode_;

  Progress<R> latest_;
  double unit_ = 1;
  std::vector<double> history_;
  Monitor monitor_;
  std::optional<StatusLine> status_;
};

}  // namespace krait::detail
