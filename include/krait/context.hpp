#pragma once

#include <cstddef>
#include <functional>
#include <krait/options.hpp>
#include <memory>
#include <optional>
#include <string>

struct CUstream_st;  // What a cudaStream_t points to.

namespace krait {

namespace detail {
struct Runtime;
}

/// What a CUDA program can have Krait use in place of its own. A Context on the CPU ignores it.
struct GpuResources {
  /// Default: with a stream, the current device; without, one chosen by this rank's place on its machine.
  std::optional<int> device = {};

  /// All of Krait's work is ordered on it. It must outlive the Context and its objects.
  std::optional<CUstream_st*> stream = {};

  /// Both or neither, for device memory. A block is aligned to 256 bytes, and null means that there is no room.
  /// Work that is queued on the stream may still use a block that is given back, as with cudaFreeAsync.
  std::function<void*(std::size_t bytes, CUstream_st* stream)> allocate = {};
  std::function<void(void* block, std::size_t bytes, CUstream_st* stream)> deallocate = {};
};

/// The ranks, the back end and the run-time options that a group of objects shares.
///
/// Copies refer to the same context, and every object keeps its context alive. The GPU is used if every rank has
/// one; "-backend cpu|cuda" decides otherwise.
class Context {
 public:
  /// Collective over all ranks of the job. Starts MPI unless it runs already, and in that case only, ends it at exit.
  /// The options are `defaults`, overridden by the variable KRAIT_OPTIONS, overridden by the command line. Throws
  /// if they ask for a back end, a GPU or a transport that is not there, or if the ranks differ in Krait's options.
  Context(int argc, const char* const* argv, const Options& defaults = {}, const GpuResources& gpu = {});
  explicit Context(const Options& defaults = {}, const GpuResources& gpu = {}) : Context(0, nullptr, defaults, gpu) {}

  /// Not collective. A move copies too, so no Context is ever empty.
  Context(const Context& other) = default;
  Context& operator=(const Context& other) = default;

  /// Not collective. This rank, and how many there are.
  int rank() const;
  int ranks() const;

  /// Not collective. This process's rank in the whole job, or 0 while MPI is not running: for printing an error once.
  static int world_rank();

  /// Not collective. "cpu" or "cuda".
  std::string backend() const;

  /// Not collective. This rank's GPU or number of threads, in words.
  std::string hardware() const;

  /// Not collective. The GPU's number, and the stream on which Krait queues its work; none and null on the CPU. Kernels
  /// that touch a Vector's data() belong on that stream. On a rank that leaves the GPU to another, stream() starts
  /// CUDA.
  std::optional<int> device() const;
  CUstream_st* stream() const;

  /// Not collective. The run-time options, the program's own among them.
  const Options& options() const;

  /// Not collective. The most bytes that this rank's objects have held on the back end at one time. A reset lowers that
  /// to what they hold now. Where ranks share a GPU, the rows that this rank keeps on the host count too.
  std::size_t peak_memory() const;
  void reset_peak_memory() const;

  /// Collective. What -placement_view prints: each rank's host and device, and the transport. Empty but on rank 0.
  std::string placement_view() const;

  /// Collective. What -log_view prints at the end, for the work so far; empty without that option.
  std::string log_view() const;

  /// Collective. Waits until every rank has finished the work that it gave to the back end.
  void synchronize() const;

  /// Collective. Runs `local_work`, which must call nothing collective. If that throws on any rank, throws an Error
  /// with its message on all.
  void agree(const std::function<void()>& local_work) const;

 private:
  friend struct detail::Access;
  explicit Context(std::shared_ptr<detail::Runtime> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<detail::Runtime> impl_;
};

}  // namespace krait
