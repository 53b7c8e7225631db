#pragma once

#include <cstddef>
#include <functional>
#include <krait/options.hpp>
#include <memory>
#include <string>

namespace krait {

namespace detail {
struct Runtime;
}

/// The ranks, the back end and the run-time options that a group of objects shares.
///
/// Copies refer to the same context, and every object keeps its context alive. The GPU is used if every rank has
/// one; "-backend cpu|cuda" decides otherwise.
class Context {
 public:
  /// Collective over all ranks of the job. Starts MPI unless it runs already, and in that case only, ends it at exit.
  /// The options are `defaults`, overridden by the variable KRAIT_OPTIONS, overridden by the command line.
  Context(int argc, const char* const* argv, const Options& defaults = {});
  explicit Context(const Options& defaults = {}) : Context(0, nullptr, defaults) {}

  int rank() const;
  int ranks() const;

  /// This process's rank in the whole job, or 0 while MPI is not running: for printing an error once.
  static int world_rank();

  /// "cpu" or "cuda".
  std::string backend() const;

  /// This rank's GPU or number of threads, in words.
  std::string hardware() const;

  const Options& options() const;

  /// The most bytes that this rank's objects have held on the back end at one time.
  std::size_t peak_memory() const;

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
