// The solver settings that can change between solves without a new set-up.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <krait/result.hpp>
#include <optional>
#include <string>

#include "comm/communicator.hpp"
#include "core/option_table.hpp"
#include "exec/scalar.hpp"

namespace krait::detail {

// When a solve must end: at -ksp_max_seconds, or once the user's flag is raised.
class Deadline {
 public:
  explicit Deadline(double seconds = infinity<double>, const std::atomic<bool>* interrupt = nullptr)
      : seconds_(seconds), interrupt_(interrupt) {}

  bool exists() const { return is_finite(seconds_) || interrupt_ != nullptr; }
  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  double seconds_left() const { return seconds_ - elapsed(); }
  const std::atomic<bool>* interrupt() const { return interrupt_; }

  // Collective. Rank 0's clock and flag count.
  bool has_passed(const Communicator& comm) const {
    return exists() && comm.broadcast(elapsed() >= seconds_ || (interrupt_ != nullptr && *interrupt_), 0);
  }

 private:
  double seconds_;
  const std::atomic<bool>* interrupt_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The user's functions that watch a solve. Either may be empty.
struct Callbacks {
  std::function<void(int iteration, double norm)> monitor;
  std::function<Reason(int iteration, double norm)> stopping_test;
};

// How a method is getting on.
struct Course {
  int iterations;
  int since_last_digit;    // The iterations since the norm last fell tenfold.
  double iterations_left;  // At the rate of the later half of this pass. It may be infinite.
};

// Collective. Returns whether to give the method up.
using Review = std::function<bool(const Course& course)>;

// The values of -ksp_convergence_test.
enum class Checking { usual, strict, petsc };

// What -ksp_rtol multiplies, if there is a guess.
enum class Reference { b, first_residual, lesser };

// The files of -ksp_view_mat and its kin, or empty.
struct SavedSystem {
  std::string matrix, rhs, solution;
};

struct Settings {
  explicit Settings(const OptionReader& options);

  // On a badly scaled matrix the true residual can peak before it falls, so automatic choices get a higher limit.
  double divtol(bool is_automatic) const { return given_divtol.value_or(is_automatic ? 1e12 : 1e4); }

  // A guess from the last time step may already meet the default tolerance, and would then never be updated.
  bool improves_on_guess() const {
    return has_guess && max_it > 0 && (reference != Reference::b || (!rtol_was_given && !atol_was_given));
  }

  bool has_own_test() const { return callbacks && callbacks->stopping_test; }
  bool has_callbacks() const { return callbacks && (callbacks->monitor || callbacks->stopping_test); }
  bool prints_iterations() const { return prints_norms || prints_short_norms || prints_true_residuals; }

  double rtol;
  double atol;
  std::optional<double> given_divtol;
  bool rtol_was_given;
  bool atol_was_given;
  bool max_it_was_given;
  Checking test;
  Reference reference;
  int max_it;
  int min_it;
  double max_seconds;  // May be infinite.
  bool has_guess;
  bool reuses_preconditioner;
  bool throws_on_failure;
  bool prints_norms;
  bool prints_short_norms;
  bool prints_true_residuals;
  bool prints_reason;
  bool prints_failure;
  bool prints_view;
  SavedSystem saved;

  // These come from no option.
  const Callbacks* callbacks = nullptr;
  Deadline deadline;
  bool has_fallen_back = false;  // A previous candidate has failed in this solve, and may have left the guess.
  Review review;                 // May be empty.
};

OptionTable settings_options();

}  // namespace krait::detail
