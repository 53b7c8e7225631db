// Error handling across ranks: an error on one rank is either rethrown on all, or aborts the job.
#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <limits>
#include <new>
#include <thread>
#include <utility>

#include "comm/communicator.hpp"
#include "core/failure.hpp"
#include "core/host_memory.hpp"

namespace krait::detail {
namespace {

Error as_error(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc& error) {
    const std::string cause = typeid(error) == typeid(std::bad_alloc) ? "out of host memory" : error.what();
    return Error(current_activity ? fmt::format("{}, in {}", cause, current_activity) : cause,
                 Error::Kind::out_of_memory);
  } catch (const std::exception& error) {
    return Error(error.what(), Error::Kind::system);
  } catch (...) {
    return Error("an exception of unknown type was thrown", Error::Kind::system);
  }
}

std::optional<Failure> failure_in(const std::exception_ptr& thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const FailedSetUp& error) {
    return error.failure;
  } catch (...) {
    return std::nullopt;
  }
  return std::nullopt;
}

// Runs `work` with `depth` temporarily set to `meanwhile`, and returns its error, if any.
std::exception_ptr error_of(const std::function<void()>& work, int& depth, int meanwhile) {
  const int before = std::exchange(depth, meanwhile);
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  depth = before;
  return error;
}

}  // namespace

void Communicator::share_errors(const std::function<void()>& local_work) const {
  if (share_errors_depth_ > 0) return local_work();
  const std::exception_ptr error = error_of(local_work, share_errors_depth_, 1);
  if (const int culprit = least(error ? rank_ : size_); culprit < size_) spread(error, culprit);
}

void Communicator::share_errors_or_abort(const std::function<void()>& work) const {
  if (size_ == 1) return share_errors(work);
  const std::exception_ptr error = error_of(work, share_errors_depth_, 0);
  const std::optional<int> culprit =
      error ? least_within(patience_seconds, rank_) : least_within(std::numeric_limits<double>::infinity(), size_);
  if (!culprit) abort_job(as_error(error));
  if (*culprit < size_) spread(error, *culprit);
}

void Communicator::relay_error(const std::exception_ptr& error) const {
  if (broadcast(error != nullptr, 0)) spread(error, 0, false);
}

void Communicator::abort_on_any_error(const std::function<void()>& work) const {
  if (size_ < ranks_of_a_large_job) return work();
  if (const std::exception_ptr error = error_of(work, share_errors_depth_, 1)) abort_job(as_error(error));
}

// Throws the culprit's error on all ranks. The message names that rank, unless every rank had the same error.
void Communicator::spread(const std::exception_ptr& own, int culprit, bool names_culprit) const {
  const Error mine = own ? as_error(own) : Error("");
  const std::optional<Failure> facts = failure_in(own);
  Failure failure = facts.value_or(Failure{});
  std::string message = broadcast(std::string(mine.what()), culprit);
  const Failure::Figures figures = broadcast(failure.figures, culprit);
  const bool is_lone =
      names_culprit && allreduce(own && message == mine.what() && figures == failure.figures ? 1 : 0) < size_;
  if (is_lone) message += fmt::format(" (on rank {})", users_rank(culprit));
  if (!broadcast(facts.has_value(), culprit)) throw SharedError(message, broadcast(mine.kind(), culprit));
  failure.cause = broadcast(failure.cause, culprit), failure.figures = figures;
  for (std::string* text : {&failure.subject, &failure.prefix, &failure.pc_type}) *text = broadcast(*text, culprit);
  if (is_lone) failure.figures.rank = users_rank(culprit);
  throw FailedSetUp(failure, message);
}

void Communicator::abort_if_lone_error() const {
  if (size_ == 1 || share_errors_depth_ > 0) return;
  try {
    throw;
  } catch (const SharedError&) {
    return;
  } catch (...) {
    const Error error = as_error(std::current_exception());
    if (error.kind() == Error::Kind::system || error.kind() == Error::Kind::out_of_memory) abort_job(error);
  }
}

// Several ranks may fail at once. The higher ones hold back, so only the lowest prints its error.
void Communicator::abort_job(const Error& error) const {
  if (lower_rank_is_aborting()) std::this_thread::sleep_for(std::chrono::duration<double>(patience_seconds));
  fmt::print(stderr, "krait: {} (on rank {}). The other ranks are waiting for this one, so the job ends.\n",
             error.what(), users_rank(rank_));
  end_job(2);
}

}  // namespace krait::detail
