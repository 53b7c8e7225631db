#include "solvers/engine.hpp"

#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/matrix.hpp"
#include "solvers/projected.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {
namespace {

// An automatic choice runs its method again while the true residual misses the tolerance, but gives up after this many
// runs that fail to halve it.
constexpr int most_fruitless_passes = 3;

// Rescaling is exact but costs a pass, so a moderate size stays as it is.
template <class R>
R unit_for(R size) {
  return size > R(0x1p-16) && size < R(0x1p16) ? R{1} : power_of_two_near(size);
}

bool is_tolerance(Reason reason) {
  return reason == Reason::converged_rtol || reason == Reason::converged_atol ||
         reason == Reason::converged_happy_breakdown;
}

}  // namespace

template <class T>
Engine<T>::Engine(const LinearMap<T>& A, const LinearMap<T>& M, const LinearMap<T>* adjoint, const Choice& choice,
                  const OptionReader& options)
    : A_(A),
      M_(M),
      choice_(choice),
      prefix_(options.prefix()),
      matrix_version_(A.version()),
      preconditioner_version_(M.version()),
      device_(A.device()),
      ops_(vector_ops<T>(device_)),
      rhs_(device_, A.local_rows(), "a solver's vectors"),
      work_(device_, std::max(A.rows().local_size(), A.columns().local_size()), "a solver's vectors"),
      coefficient_(device_, 1, "a null space"),
      iteration_(device_, static_cast<Local>(A.rows().size() / device_.comm().size()),
                 M.launches_many_kernels() ? Loop::Body::many_kernels : Loop::Body::few_kernels,
                 A.can_be_recorded() && M.can_be_recorded() ? Loop::Mode::recorded : Loop::Mode::eager,
                 runtime(A.rows().context()).status_line),
      method_(
          find_krylov<T>(device_.backend(), choice.ksp_type)
              .make({A, M, choice.variant, iteration_, rhs_.data(), work_.data(), adjoint, choice.estimates_spectrum},
                    options)) {}

// residual = b - A x, from the CSR arrays, so that a fault in their private copy cannot pass for convergence.
template <class T>
Real<T> Engine<T>::load_residual(Array<T> b, const T* x, const Buffer<T>& residual) const {
  if (const Matrix<T>* matrix = as_matrix(*checked_)) {
    matrix->product().multiply_from_csr(x, residual.data());
  } else {
    A_.apply(x, residual.data());
  }
  ops_.waxpy(device_, array_of(residual), T{-1}, residual.data(), b.data);
  return two_norm(device_, {array_of(residual)});
}

template <class T>
Real<T> Engine<T>::load_start(const Settings& settings, Array<T> b, Array<T> x, R b_norm) const {
  if (!settings.has_guess) {
    device_.copy(rhs_.data(), b.data, rhs_.bytes());
    return b_norm;
  }
  if (is_finite(max_norm(device_, {x}))) return load_residual(b, x.data, rhs_);
  // An empty column would hide the bad entry from the residual.
  constexpr R nan = std::numeric_limits<R>::quiet_NaN();
  ops_.fill(device_, array_of(rhs_), nan);
  return nan;
}

template <class T>
typename Engine<T>::Scaled Engine<T>::scale_residual(R true_norm) const {
  Scaled scaled{1, true_norm};
  const auto rescale = [&] {
    const R unit = unit_for(scaled.norm);
    if (unit != 1) ops_.scale(device_, array_of(rhs_), 1 / unit);
    scaled = {scaled.unit * unit, scaled.norm / unit};
  };
  rescale();
  const NormType norm = choice_.variant.formula;
  if (norm == NormType::unpreconditioned || norm == NormType::none) return scaled;
  M_.apply(rhs_.data(), work_.data());
  if (norm == NormType::preconditioned) {
    scaled.norm = two_norm(device_, {solution()});
  } else if (const T rz = global_sum(device_, ops_.dot(device_, array_of(rhs_), work_.data())); rz != T{}) {
    scaled.norm = std::sqrt(abs(rz));  // Where it is 0, M is indefinite, which the method will report.
  }
  rescale();
  return scaled;
}

template <class T>
Reason Engine<T>::run_pass(const Settings& settings, Scaled residual, double target, double divergence) {
  unit_ = residual.unit;
  Progress<R> start;
  start.target = static_cast<R>(target / unit_);
  start.atol = static_cast<R>(settings.atol / unit_);
  start.rtol = static_cast<R>(settings.rtol);
  start.divergence = static_cast<R>(divergence / unit_);
  start.min_it = settings.min_it;
  start.max_it = settings.max_it;
  start.patience = settings.patience;
  start.tests_norm = choice_.variant.norm != NormType::none;
  iteration_.begin_pass(start, unit_);
  method_->solve();
  return iteration_.latest().reason;
}

// Leaves x plus the method's correction in work_.
template <class T>
void Engine<T>::form_solution(Array<T> x) {
  method_->form_solution();
  remove_span(device_, A_.null_space(), solution(), coefficient_);  // A user's method need not apply M.
  if (x_counts_) {
    ops_.waxpy(device_, solution(), unit_, work_.data(), x.data);
  } else if (unit_ != 1) {
    ops_.scale(device_, solution(), unit_);
  }
}

// Also returns the norm of its residual.
template <class T>
Real<T> Engine<T>::try_solution(Array<T> b, Array<T> x, const Buffer<T>& residual) {
  form_solution(x);
  return load_residual(b, work_.data(), residual);
}

template <class T>
typename Iteration<Real<T>>::Monitor Engine<T>::monitor(const Settings& settings, const Callbacks& callbacks,
                                                        Array<T> b, Array<T> x, R b_norm) {
  const bool prints = settings.prints_norms || settings.prints_true_residuals;
  if (!prints && !callbacks.monitor && !callbacks.stopping_test) return nullptr;
  if (settings.prints_true_residuals && monitored_residual_.size() == 0) {
    monitored_residual_ = Buffer<T>(device_, rhs_.size(), "the monitor's residual");
  }
  return [this, &settings, &callbacks, b, x, b_norm, prints](int iteration, double norm) {
    std::string text = iteration == 0 ? monitor_heading(prefix_) : "";
    if (settings.prints_norms) text += norm_line(iteration, norm);
    if (settings.prints_true_residuals) {
      const double true_norm = try_solution(b, x, monitored_residual_);
      text += true_residual_line(iteration, choice_.variant.norm, norm, true_norm, b_norm);
    }
    if (prints && device_.comm().rank() == 0) print_now(text);

    Reason verdict = Reason::iterating;
    if (!callbacks.monitor && !callbacks.stopping_test) return verdict;
    device_.comm().agree_after_messages([&] {
      const NoTraps::Pause users_traps;
      if (callbacks.monitor) callbacks.monitor(iteration, norm);
      if (callbacks.stopping_test) verdict = callbacks.stopping_test(iteration, norm);
    });
    verdict = device_.comm().broadcast(verdict, 0);
    if (verdict != Reason::iterating) user_has_stopped_ = true;
    return verdict;
  };
}

template <class T>
typename Engine<T>::Opening Engine<T>::open(const Settings& settings, const Callbacks& callbacks,
                                            const Deadline& deadline, Array<T> b, Array<T> x) {
  x_counts_ = settings.has_guess;
  user_has_stopped_ = false;
  const R b_norm = two_norm(device_, {b});
  device_.comm().agree([&] { iteration_.begin_solve(monitor(settings, callbacks, b, x, b_norm), deadline); });

  // The test is relative to b in the monitored norm, or for b = 0, to the first residual.
  double reference = 0;
  if (settings.has_guess && b_norm != 0 && choice_.variant.norm != NormType::none) {
    device_.copy(rhs_.data(), b.data, rhs_.bytes());
    const Scaled scaled_b = scale_residual(b_norm);
    reference = double{scaled_b.unit} * scaled_b.norm;
  }
  const R true_norm = load_start(settings, b, x, b_norm);
  const Scaled residual = scale_residual(true_norm);
  if (reference == 0) reference = double{residual.unit} * residual.norm;
  return {residual, true_norm, reference, b_norm != 0 ? b_norm : true_norm};
}

template <class T>
Outcome Engine<T>::solve(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline, Array<T> b,
                         Array<T> x) {
  auto [residual, true_norm, reference, true_reference] = open(settings, callbacks, deadline, b, x);
  const double true_target = std::max(settings.rtol * true_reference, settings.atol);
  const std::size_t x_bytes = x.size * sizeof(T);

  Outcome outcome;
  const bool user_decides = callbacks.stopping_test != nullptr;
  double target = user_decides ? -1 : std::max(settings.rtol * reference, settings.atol);
  const double divergence = user_decides ? infinity<double> : settings.divtol(choice_.is_automatic) * reference;
  for (int fruitless = 0, pass = 0;; ++pass) {
    outcome.reason = run_pass(settings, residual, target, divergence);
    if (pass == 0 && choice_.estimates_spectrum) {
      auto [eigenvalues, condition] = method_->spectrum();
      outcome.eigenvalues = std::move(eigenvalues);
      outcome.condition = condition;
    }
    const R new_norm = try_solution(b, x, rhs_);
    if (!is_finite(new_norm)) outcome.reason = Reason::diverged_nanorinf;
    if (pass > 0 && !(new_norm < true_norm / 2)) ++fruitless;

    // A named method's iterate that merely is not there yet is the user's to have; one that rounding has spoilt is not.
    const bool must_improve = outcome.reason == Reason::diverged_breakdown ||
                              outcome.reason == Reason::diverged_nanorinf || pass > 0 ||
                              (choice_.is_automatic && !user_has_stopped_ && outcome.reason != Reason::converged_its);
    const bool accepted = !must_improve || new_norm < true_norm;
    if (accepted) {
      device_.copy(x.data, work_.data(), x_bytes);
      true_norm = new_norm;
    } else if (!x_counts_) {
      device_.zero(x.data, x_bytes);
    }
    x_counts_ = true;
    if (!choice_.is_automatic || user_has_stopped_ || !is_tolerance(outcome.reason) || true_norm <= true_target) break;
    if (fruitless == most_fruitless_passes) {
      outcome.reason = Reason::diverged_breakdown;
      break;
    }
    if (!accepted) load_residual(b, x.data, rhs_);
    residual = scale_residual(true_norm);
    if (!user_decides)
      target = residual.norm * (true_target / true_norm) * residual.unit * 0.5 * std::pow(0.1, fruitless);
  }
  close(outcome, settings, true_norm, true_reference, true_target);
  return outcome;
}

// Fills in the rest of an Outcome that has its reason.
template <class T>
void Engine<T>::close(Outcome& outcome, const Settings& settings, R true_norm, double true_reference,
                      double true_target) {
  device_.wait();
  outcome.iterations = iteration_.latest().iterations;
  if (iteration_.is_out_of_time()) {
    outcome.limit = Outcome::Limit::time;
  } else if (outcome.reason == Reason::diverged_its && outcome.iterations < settings.max_it) {
    outcome.limit = Outcome::Limit::patience;
  }
  outcome.user_has_stopped = user_has_stopped_;
  outcome.history = iteration_.end_solve();
  outcome.residual_norm = true_norm;
  outcome.true_reference = true_reference;
  outcome.relative_residual = true_norm == 0 ? 0 : true_norm / true_reference;
  outcome.true_residual_met = true_norm <= true_target && outcome.reason != Reason::diverged_nanorinf;
  outcome.true_target = true_target;
}

template <class T>
Outcome Engine<T>::solve_inner(const Settings& settings, Array<T> b, Array<T> x) {
  const Callbacks none;
  const Opening start = open(settings, none, Deadline(), b, x);
  // The outer method has scaled b, so an absolute tolerance means nothing unless the user has named one.
  Settings scaled = settings;
  if (!settings.atol_was_given) scaled.atol = 0;
  Outcome outcome;
  outcome.reason = run_pass(scaled, start.residual, std::max(scaled.rtol * start.reference, scaled.atol),
                            settings.divtol(choice_.is_automatic) * start.reference);
  form_solution(x);
  device_.copy(x.data, work_.data(), x.size * sizeof(T));
  outcome.iterations = iteration_.latest().iterations;
  outcome.history = iteration_.end_solve();
  return outcome;
}

#define KRAIT_INSTANTIATE(T) template class Engine<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
