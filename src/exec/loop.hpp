#pragma once

#include <functional>
#include <memory>

#include "exec/device.hpp"
#include "exec/portable.hpp"

namespace krait::detail {

// Repeats a body of kernels until one of them sets a flag in back-end memory; kernels after that do nothing.
//
// Where it can, a Loop records the body once and replays it in batches, without waiting for each result. So the body
// must launch the same kernels on the same pointers every time: no host branch on iteration data, no allocation.
class Loop {
 public:
  enum class Mode { eager, recorded };

  // A body of a few short kernels is recorded several times over. `rows` is the mean over the ranks, so that all choose
  // the same batch size.
  enum class Body { few_kernels, many_kernels };
  Loop(Device& device, const int* stop, Local rows, Body body);

  // Runs the body until it stops, or has run at least `count` times. `between` is called on the host after each
  // eager pass, and after each batch is queued. All queued work is done on return.
  void run(Mode mode, int count, const std::function<void()>& body, const std::function<void()>& between);

  // No more than this many passes beyond `count` are run.
  static constexpr int largest_batch = 10;

 private:
  Device& device_;
  const int* stop_;
  int batch_;
  std::unique_ptr<Recording> recording_;
  bool has_begun_ = false;
};

}  // namespace krait::detail
