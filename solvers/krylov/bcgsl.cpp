// BiCGStab(l) (Sleijpen and Fokkema, 1993) on K = M A or K = A M. It takes l steps of BiCG, and then minimises the
// residual over a polynomial of degree l. BiCGStab's has degree 1, which cannot damp eigenvalues near the imaginary
// axis.
//
// r[k] and u[k] hold K^k r and K^k u. An iteration is step j of BiCG, where j is kept in back-end memory:
//
//   u[k] = r[k] - beta u[k], for k <= j                      update_directions
//   u[j + 1] = K u[j];  alpha = rho / shadow.u[j + 1]        multiply_direction
//   r[k] -= alpha u[k + 1], for k <= j;  x += alpha u[0]     update_residuals
//   r[j + 1] = K r[j]                                        multiply_residual
//   if j is the last: gamma minimises |r[0] - sum gamma[k] r[k]|     minimise
//   apply gamma;  rho = shadow.r[next j]                     finish_step
//
// The shadow residual is pseudo-random, because b itself is orthogonal to K b for a skew-symmetric K.
#include "exec/hash.hpp"
#include "linalg/spmv/spmv.hpp"
#include "solvers/interface/krylov_method.hpp"
#include "solvers/krylov/operator_scale.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr int most_degree = 8;

constexpr OptionSpec bcgsl_table[] = {
    {"ksp_bcgsl_ell", OptionSpec::Type::integer, "2", "The degree of the polynomial.", {}, 1, most_degree + 1}};

template <class T>
struct BcgslScalars {
  using R = Real<T>;

  ConvergenceTest<R>* convergence;
  R operator_scale;
  int degree;
  int j = 0;
  T rho = 0, alpha = 0, beta = 0;
  R first_square = 0, square = 0;
  T gram[most_degree + 1][most_degree + 1] = {};  // r[i].r[k], for i <= k.
  T gamma[most_degree + 1] = {};

  KRAIT_INLINE bool is_last() const { return j + 1 == degree; }

  KRAIT_INLINE void set_alpha(T shadow_u) {
    if (!is_finite(shadow_u)) return convergence->end(Reason::diverged_nanorinf);
    alpha = rho / shadow_u;
    if (!is_finite(alpha)) break_down();
  }

  // Solves the normal equations by elimination, in place. An r[k] that depends on those before it is left out.
  KRAIT_INLINE void set_gamma() {
    R lengths[most_degree + 1];
    for (int k = 1; k <= degree; ++k) lengths[k] = real(gram[k][k]), gamma[k] = conj(gram[0][k]);
    const auto over_pivot = [&](T x, int i) {
      return real(gram[i][i]) > 10 * epsilon<R> * lengths[i] ? x / real(gram[i][i]) : T{};
    };
    for (int i = 1; i <= degree; ++i) {
      for (int row = i + 1; row <= degree; ++row) {
        const T factor = over_pivot(conj(gram[i][row]), i);
        for (int k = row; k <= degree; ++k) gram[row][k] -= factor * gram[i][k];
        gamma[row] -= factor * gamma[i];
      }
    }
    for (int i = degree; i >= 1; --i) {
      for (int k = i + 1; k <= degree; ++k) gamma[i] -= gram[i][k] * gamma[k];
      gamma[i] = over_pivot(gamma[i], i);
    }
  }

  KRAIT_INLINE void start(T new_rho, R new_square) {
    convergence->test(std::sqrt(square = first_square = new_square));
    rho = new_rho;
    if (rho == T{}) break_down();
  }

  KRAIT_INLINE void set_beta(T new_rho, R new_square) {
    ++convergence->iterations;
    convergence->test(std::sqrt(square = new_square));
    beta = new_rho / rho * (is_last() ? -alpha / gamma[degree] : alpha);
    rho = new_rho;
    j = is_last() ? 0 : j + 1;
    if (rho == T{} || !is_finite(beta)) break_down();
  }

  KRAIT_INLINE void break_down() const {
    const bool is_solved = square <= abs2(8 * epsilon<R>) * first_square;
    convergence->end(is_solved ? Reason::converged_happy_breakdown : Reason::diverged_breakdown);
  }
};

template <class T>
class Bcgsl final : public KrylovMethod<T> {
 public:
  using R = Real<T>;
  using Scalars = BcgslScalars<T>;

  // Entry i of the k-th of several vectors.
  struct Powers {
    T* data;
    std::size_t stride;

    KRAIT_INLINE T& operator()(int k, Local i) const { return data[k * stride + i]; }
  };

  Bcgsl(const KrylovSystem<T>& system, int degree)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        degree_(degree),
        is_left_(system.variant.side == Side::left),
        x_(exec_, n_, purpose),
        shadow_(exec_, n_, purpose),
        between_(exec_, n_, purpose),
        powers_(exec_, 2 * (degree + 1) * padded_stride(n_), purpose),
        scalars_(exec_, 1, purpose),
        r_{powers_.data(), padded_stride(n_)},
        u_{powers_.data() + powers_.size() / 2, padded_stride(n_)} {}

  void solve() override {
    start();
    system_.iteration.repeat([this] {
      update_directions();
      multiply_direction();
      update_residuals();
      multiply_residual();
      minimise();
      finish_step();
    });
  }

  void start() {
    Scalars* s = scalars_.data();
    T* shadow = shadow_.data();
    const Scalars first{system_.iteration.convergence(),
                        operator_scale<T>(system_, system_.A, {system_.rhs, n_}, shadow), degree_};
    exec_.copy(s, &first, sizeof first);
    x_.zero();
    powers_.zero();
    is_left_ ? precondition(system_.M, system_.rhs, r_.data) : exec_.copy(r_.data, system_.rhs, x_.bytes());
    const T* r = r_.data;
    const Index first_row = system_.A.rows().first();
    exec_.sum<Sums<T, 2>>(
        n_,
        KRAIT_LAMBDA(Local i) {
          shadow[i] = R(mix_bits(std::uint64_t(first_row + i) + 1) >> 40U) * R(0x1p-23) - 1;
          return Sums<T, 2>{shadow[i] * r[i], abs2(r[i])};
        },
        KRAIT_LAMBDA(Sums<T, 2> sums) { s->start(sums[0], real(sums[1])); });
  }

  // Each step must multiply the same arrays, so the vector for K is copied to `rhs`.
  void update_directions() const {
    const Scalars* s = scalars_.data();
    const Powers r = r_, u = u_;
    T* next = system_.rhs;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          for (int k = 0; k <= s->j; ++k) u(k, i) = r(k, i) - s->beta * u(k, i);
          next[i] = u(s->j, i);
        });
  }

  void multiply_direction() const {
    Scalars* s = scalars_.data();
    const Powers u = u_;
    const T* shadow = shadow_.data();
    sum_product<T>(
        apply_right_factor(), between_.data(), system_.work,
        KRAIT_LAMBDA(Local i, T product) { return shadow[i] * (u(s->j + 1, i) = s->operator_scale * product); },
        KRAIT_LAMBDA(T shadow_u) { s->set_alpha(shadow_u); });
  }

  void update_residuals() const {
    const Scalars* s = scalars_.data();
    const Powers r = r_, u = u_;
    T *x = x_.data(), *next = system_.rhs;
    exec_.for_each(
        n_, KRAIT_LAMBDA(Local i) {
          for (int k = 0; k <= s->j; ++k) r(k, i) -= s->alpha * u(k + 1, i);
          x[i] += s->operator_scale * (s->alpha * u(0, i));
          next[i] = r(s->j, i);
        });
  }

  void multiply_residual() const {
    const Scalars* s = scalars_.data();
    const Powers r = r_;
    for_each_product<T>(
        apply_right_factor(), between_.data(), system_.work,
        KRAIT_LAMBDA(Local i, T product) { r(s->j + 1, i) = s->operator_scale * product; });
  }

  // One sum holds four products.
  void minimise() const {
    Scalars* s = scalars_.data();
    const Powers r = r_;
    using Products = Sums<T, 4>;
    for (int k = 1; k <= degree_; ++k) {
      for (int first = 0; first <= k; first += 4) {
        const int count = smaller(4, k + 1 - first);
        exec_.sum<Products>(
            n_,
            KRAIT_LAMBDA(Local i) {
              Products products;
              for (int at = 0; at < 4; ++at) {
                if (at < count && s->is_last()) products.terms[at] = conj(r(first + at, i)) * r(k, i);
              }
              return products;
            },
            KRAIT_LAMBDA(Products products) {
              for (int at = 0; at < count; ++at) s->gram[first + at][k] = products[at];
              if (s->is_last() && first + count > s->degree) s->set_gamma();
            });
      }
    }
  }

  void finish_step() const {
    Scalars* s = scalars_.data();
    const Powers r = r_, u = u_;
    T *x = x_.data(), *shadow = shadow_.data();
    exec_.sum<Sums<T, 2>>(
        n_,
        KRAIT_LAMBDA(Local i) {
          for (int k = 1; s->is_last() && k <= s->degree; ++k) {
            x[i] += s->operator_scale * (s->gamma[k] * r(k - 1, i));
            r(0, i) -= s->gamma[k] * r(k, i);
            u(0, i) -= s->gamma[k] * u(k, i);
          }
          return Sums<T, 2>{shadow[i] * r(s->is_last() ? 0 : s->j + 1, i), abs2(r(0, i))};
        },
        KRAIT_LAMBDA(Sums<T, 2> sums) { s->set_beta(sums[0], real(sums[1])); });
  }

  void form_solution() override {
    is_left_ ? exec_.copy(system_.work, x_.data(), x_.bytes()) : precondition(system_.M, x_.data(), system_.work);
  }

 private:
  static constexpr const char* purpose = "BiCGStab's vectors";

  // Applies K's right factor to `rhs`, and returns its left factor.
  const LinearOperator<T>& apply_right_factor() const {
    is_left_ ? system_.A.apply(system_.rhs, between_.data()) : precondition(system_.M, system_.rhs, between_.data());
    return is_left_ ? system_.M : system_.A;
  }

  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  int degree_;
  bool is_left_;
  Buffer<T> x_, shadow_, between_, powers_;
  Buffer<Scalars> scalars_;
  Powers r_, u_;
};

template <class T>
std::unique_ptr<KrylovMethod<T>> new_bcgsl(const KrylovSystem<T>& system, const OptionReader& options) {
  return std::make_unique<Bcgsl<T>>(system, static_cast<int>(options.get(bcgsl_table, "ksp_bcgsl_ell").integer()));
}

constexpr Variant bcgsl_variants[] = {{Side::left, NormType::preconditioned},
                                      {Side::right, NormType::unpreconditioned},
                                      {Side::left, NormType::none},
                                      {Side::right, NormType::none}};

}  // namespace

template <class T>
KrylovType<T> bcgsl() {
  return {.name = "bcgsl", .variants = bcgsl_variants, .options = bcgsl_table, .make = new_bcgsl<T>};
}

KRAIT_INSTANTIATE_FUNCTION(bcgsl)

}  // namespace krait::detail::KRAIT_BACKEND
