#include "solvers/interface/iteration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace krait::detail {
namespace {

// Most solves end sooner, and so never wait for a review.
constexpr int first_review = 30;

}  // namespace

template <class R>
Iteration<R>::Iteration(Device& device, Local rows, Loop::Body body, Loop::Mode mode, StatusLine::Mode status_line)
    : device_(device),
      convergence_(device, 1, "a solver"),
      ring_(device, ConvergenceTest<R>::ring_size, "a solver"),
      loop_(device, &convergence_.data()->stop, rows, body),
      mode_(mode),
      status_mode_(status_line) {}

template <class R>
void Iteration<R>::begin_solve(Monitor monitor, Deadline deadline, Review review) {
  review_ = std::move(review);
  next_review_ = first_review;
  deadline_ = deadline;
  looked_at_ = deadline.elapsed(), looked_after_ = 0;
  steps_between_looks_ = device_.computes_in_host_memory() ? 1 : 20;
  is_out_of_time_ = false;
  monitor_ = std::move(monitor);
  latest_ = {};
  history_.clear();
  status_.emplace(monitor_ ? StatusLine::Mode::hidden : status_mode_);
}

template <class R>
void Iteration<R>::begin_pass(ConvergenceTest<R> start, double unit) {
  start.ring = ring_.data();
  pass_start_ = start.milestone_at = start.iterations = latest_.iterations;
  unit_ = unit;
  device_.copy(convergence(), &start, sizeof start);
}

template <class R>
std::vector<double> Iteration<R>::end_solve() {
  monitor_ = nullptr;
  review_ = nullptr;
  status_.reset();
  return std::move(history_);
}

template <class R>
bool Iteration<R>::repeat(const std::function<void()>& step, Loop::Mode mode, int most_steps) {
  // Norms are fetched once half the ring is new, so one stretch of steps must fit in the other half.
  constexpr int half_ring = ConvergenceTest<R>::ring_size / 2;
  constexpr int stretch = 100 * Loop::largest_batch;
  static_assert(stretch + Loop::largest_batch < half_ring);

  if (monitor_) between_steps();
  do {
    const int steps = std::min({most_steps, stretch, deadline_.exists() ? steps_between_looks_ : stretch,
                                review_ ? std::max(next_review_ - latest_.iterations, 1) : stretch});
    loop_.run(monitor_ || mode_ == Loop::Mode::eager ? Loop::Mode::eager : mode, steps, step,
              [this] { between_steps(); });
    latest_ = device_.read(convergence());
    watch_clock();
    review_course();
    if (!latest_.running() || latest_.iterations - std::ssize(history_) >= half_ring) fetch_norms();
  } while (latest_.stop == 0);
  return latest_.running();
}

template <class R>
bool Iteration<R>::report(R norm, int iterations, Reason done) {
  latest_ = device_.read(convergence());
  if (!latest_.running()) return false;
  latest_.iterations += iterations;
  latest_.judge(norm);
  if (done != Reason::iterating && is_finite(norm)) latest_.reason = done, latest_.stop = 1;
  device_.copy(latest_.ring_entry(), &norm, sizeof norm);
  device_.copy(convergence(), &latest_, sizeof latest_);
  watch_clock();
  review_course();
  fetch_norms();
  return latest_.running();
}

template <class R>
void Iteration<R>::end(Reason why) {
  latest_.end(why);
  device_.copy(convergence(), &latest_, sizeof latest_);
}

template <class R>
void Iteration<R>::watch_clock() {
  if (!latest_.running() || !deadline_.exists()) return;
  constexpr double seconds_between_looks = 0.05, most_steps = 1000;
  const double now = deadline_.elapsed(), each = (now - looked_at_) / std::max(latest_.iterations - looked_after_, 1);
  looked_at_ = now, looked_after_ = latest_.iterations;
  const double steps = std::clamp(seconds_between_looks / each, 1.0, std::min(10.0 * steps_between_looks_, most_steps));
  steps_between_looks_ = device_.comm().broadcast(static_cast<int>(steps), 0);
  if (!deadline_.has_passed(device_.comm())) return;
  is_out_of_time_ = true;
  end(Reason::diverged_its);
}

// The least norms so far count, for CG's rise and fall.
template <class R>
void Iteration<R>::review_course() {
  if (!review_ || !latest_.running() || latest_.iterations < next_review_) return;
  next_review_ = latest_.iterations + 10 + latest_.iterations / 10;
  if (!latest_.tests_norm) return;
  fetch_norms();
  const std::span<const double> norms =
      std::span(history_).subspan(std::min<std::size_t>(pass_start_ + 1, history_.size()));
  if (std::ssize(norms) < first_review / 3) return;
  const std::size_t half = norms.size() / 2;
  const double before = std::ranges::min(norms.first(half)), now = std::ranges::min(norms);
  const double left = now < before ? double(half) * std::log(now / (unit_ * latest_.target)) / std::log(before / now)
                                   : infinity<double>;
  if (review_({latest_.iterations, latest_.iterations - latest_.milestone_at, left})) end(Reason::diverged_its);
}

template <class R>
void Iteration<R>::between_steps() {
  if (!monitor_ && !status_->due()) return;
  latest_ = device_.read(convergence());
  if (status_->due()) status_->show(fmt::format("Iteration {}: norm {:.3e}", latest_.iterations, unit_ * latest_.norm));
  if (monitor_) fetch_norms();
}

template <class R>
void Iteration<R>::fetch_norms() {
  // After a pause the method tests again at the same iteration, and that norm is the one to keep.
  const bool paused = latest_.stop != 0 && latest_.running();
  const std::size_t known = std::size_t(latest_.iterations) + (paused ? 0 : 1);
  while (history_.size() < known) {
    const std::size_t first = history_.size() % ConvergenceTest<R>::ring_size;
    std::vector<R> norms(std::min(known - history_.size(), ConvergenceTest<R>::ring_size - first));
    device_.copy(norms.data(), ring_.data() + first, norms.size() * sizeof(R));
    device_.wait();
    for (const R norm : norms) {
      history_.push_back(unit_ * norm);
      const Reason verdict =
          monitor_ ? monitor_(static_cast<int>(history_.size() - 1), history_.back()) : Reason::iterating;
      if (verdict == Reason::iterating || latest_.reason == Reason::diverged_nanorinf) continue;
      latest_.reason = verdict;
      end(verdict);
    }
  }
}

template class Iteration<float>;
template class Iteration<double>;

}  // namespace krait::detail
