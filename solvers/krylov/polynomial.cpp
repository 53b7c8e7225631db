#include "solvers/krylov/polynomial.hpp"

#include "linalg/spmv/spmv.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// One step's alpha and beta, in a form that never divides by the interval's width.
template <class R>
struct Coefficients {
  R alpha, beta = 0;
  R inverse_centre, relative_width_squared, c = 1;

  explicit Coefficients(Interval interval)
      : alpha(R(2 / (interval.high + interval.low))),
        inverse_centre(alpha),
        relative_width_squared(R(abs2((interval.high - interval.low) / (interval.high + interval.low)))) {}

  KRAIT_INLINE void advance() {
    const R next_c = 1 / (2 - relative_width_squared * c);
    alpha = 2 * next_c * inverse_centre;
    beta = relative_width_squared * next_c * c;
    c = next_c;
  }
};

template <class T>
class Method final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  Method(const KrylovSystem<T>& system, ChooseInterval choose)
      : system_(system),
        choose_(std::move(choose)),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        x_(exec_, n_, "a method's vectors"),
        d_(exec_, n_, "a method's vectors"),
        z_(exec_, n_, "a method's vectors"),
        coefficients_(exec_, 1, "a method's scalars") {}

  void solve() override {
    // No stamp tells when a user's function changes.
    if (of_values_ != system_.values_version || system_.A.traits().needs_host || system_.M.traits().needs_host) {
      interval_ = choose_([this](int steps) {
        const bool is_hermitian = system_.A.looks_positive_definite() && system_.M.is_definite_for(system_.source);
        return estimate_spectrum<T>(system_.A, system_.M, is_hermitian, steps, {x_.data(), d_.data(), z_.data()},
                                    lanczos_);
      });
      of_values_ = system_.values_version;
    }
    const Coefficients<R> first(interval_);
    exec_.copy(coefficients_.data(), &first, sizeof first);
    x_.zero();
    d_.zero();
    precondition_and_test(system_.rhs, 0);
    system_.iteration.repeat([this] {
      step();
      precondition_and_test(system_.work, 1);
    });
  }

  // d = alpha z + beta d;  x += d;  r = b - A x
  void step() const {
    const Coefficients<R>* s = coefficients_.data();
    T *x = x_.data(), *d = d_.data(), *z = z_.data();
    note_bytes(exec_, passes<T>(6, n_));
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { x[i] += d[i] = s->alpha * z[i] + s->beta * d[i]; });
    subtract_product<T>(system_.A, x, system_.rhs, system_.work);
  }

  // z = M r
  void precondition_and_test(const T* r, int steps_taken) const {
    precondition(system_.M, r, z_.data());
    Coefficients<R>* s = coefficients_.data();
    ConvergenceTest<R>* convergence = system_.iteration.convergence();
    const T* monitored = system_.variant.norm == NormType::preconditioned ? z_.data() : r;
    exec_.sum<R>(
        n_, KRAIT_LAMBDA(Local i) { return abs2(monitored[i]); },
        KRAIT_LAMBDA(R square) {
          if (steps_taken > 0) s->advance();
          convergence->iterations += steps_taken;
          convergence->test(std::sqrt(square));
        });
  }

  void form_solution() override { exec_.copy(system_.work, x_.data(), x_.bytes()); }

 private:
  KrylovSystem<T> system_;
  ChooseInterval choose_;
  Executor& exec_;
  Local n_;
  Buffer<T> x_, d_, z_;
  Buffer<Coefficients<R>> coefficients_;
  LanczosStorage<R> lanczos_;
  Interval interval_{};
  std::optional<Stamp> of_values_;
};

// With a diagonal M, a step is one kernel. The new x overwrites the one before last, so d need not be stored.
template <class T>
class FixedSteps final : public Smoother<T> {
 public:
  using R = Real<T>;

  FixedSteps(const SmootherSystem<T>& system, ChooseInterval choose)
      : system_(system),
        choose_(std::move(choose)),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        r_(exec_, system.M.diagonal_scaling() && system.M.spectral_bound() && !product_needs_scratch(system.A) ? 0 : n_,
           "a smoother"),
        z_(exec_, system.M.diagonal_scaling() ? 0 : n_, "a smoother"),
        coefficients_(exec_, system.steps, "a smoother") {}

  void prepare(Iterate<T> scratch) override {
    interval_ = choose_([&](int steps) {
      if (const std::optional<double> bound = system_.M.spectral_bound()) return Interval{0, *bound};
      return estimate_spectrum<T>(system_.A, system_.M, system_.is_hermitian, steps,
                                  {scratch.x, scratch.spare, r_.data()}, lanczos_);
    });
    Coefficients<R> step(interval_);
    std::vector<Coefficients<R>> all;
    for (int k = 0; k < system_.steps; ++k, step.advance()) all.push_back(step);
    exec_.copy(coefficients_.data(), all.data(), coefficients_.bytes());
  }

  void run(const T* b, Iterate<T>& iterate, Start start) const override {
    const Event event(exec_, "MGSmooth");
    if (start == Start::zero) first_step(b, iterate.x);
    for (int k = start == Start::zero ? 1 : 0; k < system_.steps; ++k) {
      const Before before = k == 0 ? Before::unused : k == 1 && start == Start::zero ? Before::zero : Before::stored;
      step(b, Update{coefficients_.data() + k, before, iterate.x, iterate.spare});
      std::swap(iterate.x, iterate.spare);
    }
  }

  std::unique_ptr<Smoother<T>> with_operators(const LinearOperator<T>& A, const Preconditioner<T>& M) const override {
    auto copy = std::make_unique<FixedSteps>(SmootherSystem<T>{A, M, system_.steps, system_.is_hermitian},
                                             [same = interval_](const auto& /*estimate*/) { return same; });
    copy->prepare({});
    return copy;
  }

  enum class Before { unused, zero, stored };

  // Takes z = M (b - A x).
  struct Update {
    const Coefficients<R>* s;
    Before before;
    const T* x;
    T* out;

    KRAIT_KERNEL_INLINE void operator()(Local i, T z) const {
      const T d = before == Before::stored ? x[i] - out[i] : before == Before::zero ? x[i] : T{};
      out[i] = x[i] + (s->alpha * z + s->beta * d);
    }
  };

  // x = alpha M b
  void first_step(const T* b, T* x) const {
    const Coefficients<R>* s = coefficients_.data();
    const DiagonalScaling<T> M = system_.M.diagonal_scaling().value_or(DiagonalScaling<T>{});
    if (!system_.M.diagonal_scaling()) precondition(system_.M, b, z_.data());
    const T* b_or_z = system_.M.diagonal_scaling() ? b : z_.data();
    note_bytes(exec_, passes<T>(3, n_));
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { x[i] = s->alpha * M(i, b_or_z[i]); });
  }

  void step(const T* b, Update update) const {
    T *r = r_.data(), *z = z_.data();
    note_bytes(exec_, passes<T>(2, n_));
    if (const auto diagonal = system_.M.diagonal_scaling()) {
      const DiagonalScaling<T> M = *diagonal;
      T* scratch = update.before == Before::stored ? r : update.out;
      return for_each_product(
          system_.A, update.x, scratch, KRAIT_LAMBDA(Local i, T Ax) { update(i, M(i, b[i] - Ax)); });
    }
    subtract_product(system_.A, update.x, b, r);
    precondition(system_.M, r, z);
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) { update(i, z[i]); });
  }

 private:
  SmootherSystem<T> system_;
  ChooseInterval choose_;
  Executor& exec_;
  Local n_;
  Buffer<T> r_, z_;
  Buffer<Coefficients<R>> coefficients_;
  LanczosStorage<R> lanczos_;
  Interval interval_{};
};

}  // namespace

template <class T>
std::unique_ptr<KrylovMethod<T>> polynomial_method(const KrylovSystem<T>& system, ChooseInterval choose) {
  return std::make_unique<Method<T>>(system, std::move(choose));
}

template <class T>
std::unique_ptr<Smoother<T>> polynomial_smoother(const SmootherSystem<T>& system, ChooseInterval choose) {
  return std::make_unique<FixedSteps<T>>(system, std::move(choose));
}

KRAIT_INSTANTIATE_FUNCTION(polynomial_method)
KRAIT_INSTANTIATE_FUNCTION(polynomial_smoother)

}  // namespace krait::detail::KRAIT_BACKEND
