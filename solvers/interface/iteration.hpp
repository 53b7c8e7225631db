#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "core/status_line.hpp"
#include "exec/buffer.hpp"
#include "exec/loop.hpp"
#include "solvers/interface/convergence_test.hpp"
#include "solvers/interface/settings.hpp"

namespace krait::detail {

// The host's side of a method's loop: it runs the steps, collects the norms, and calls the monitor.
template <class R>
class Iteration {
 public:
  // Any reason but `iterating` stops the method.
  using Monitor = std::function<Reason(int iteration, double norm)>;

  // With Mode::eager, no method's steps are recorded.
  Iteration(Device& device, Local rows, Loop::Body body, Loop::Mode mode, StatusLine::Mode status_line);

  // Called by Krylov methods.

  ConvergenceTest<R>* convergence() const { return convergence_.data(); }

  // Repeats `step` until the ConvergenceTest stops or pauses, and returns whether it paused. See Loop for what a step
  // may do. A method that will pause within `most_steps`, as at a restart, passes that to avoid surplus steps.
  bool repeat(const std::function<void()>& step, Loop::Mode mode = Loop::Mode::recorded,
              int most_steps = std::numeric_limits<int>::max());

  // For host-side methods. Adds `iterations`, tests the norm, and returns whether to continue. `done` forces a stop.
  bool report(R norm, int iterations, Reason done = Reason::iterating);

  void end(Reason why);

  // Called by the KrylovSolver.

  // With a monitor, the host waits for each step.
  void begin_solve(Monitor monitor, Deadline deadline, Review review);
  bool is_out_of_time() const { return is_out_of_time_; }

  // Starts a run of the method, continuing the iteration count. Its norms are in multiples of `unit`.
  void begin_pass(ConvergenceTest<R> start, double unit);

  const ConvergenceTest<R>& latest() const { return latest_; }
  std::vector<double> end_solve();

 private:
  void fetch_norms();
  void between_steps();
  void watch_clock();
  void review_course();

  Device& device_;
  Buffer<ConvergenceTest<R>> convergence_;
  Buffer<R> ring_;
  Loop loop_;
  Loop::Mode mode_;
  StatusLine::Mode status_mode_;

  ConvergenceTest<R> latest_;
  double unit_ = 1;
  std::vector<double> history_;
  Monitor monitor_;
  Deadline deadline_;
  double looked_at_ = 0;  // The last look at the deadline, in seconds and in iterations.
  int looked_after_ = 0, steps_between_looks_ = 1;
  Review review_;
  int next_review_ = 0, pass_start_ = 0;
  bool is_out_of_time_ = false;
  std::optional<StatusLine> status_;
};

}  // namespace krait::detail
