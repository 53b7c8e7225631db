// Restarted GMRES (Saad and Schultz, 1986) on K = M A (left preconditioning) or K = A M (right preconditioning).
//
// From x = 0, the textbook repeats this cycle:
//
//   r = b - A x (times M on the left);  v[0] = r / |r|     begin_cycle
//   for each j up to the restart length:                   step
//     orthonormalise K v[j] against V to get v[j+1]        arnoldi.hpp, which also gives column j of H
//     find the least residual | |r| e1 - H y |             hessenberg.hpp
//   x += V y (M V y on the right)                          add_correction
//
// If a right preconditioner varies or rounds, M (V y) differs from (M V) y, so the vectors M v[j] are stored, as in
// flexible GMRES (Saad, 1993). The basis may be stored in single precision (Aliaga, Anzt, Grutzmacher, Quintana-Orti
// and Tomas, 2023). With a diagonal M and classical Gram-Schmidt, a step is three kernels: the SpMV and two over V.
#include "solvers/krylov/gmres.hpp"

#include <algorithm>

#include "linalg/spmv/spmv.hpp"
#include "solvers/krylov/arnoldi.hpp"
#include "solvers/krylov/hessenberg.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

using Type = OptionSpec::Type;
constexpr std::string_view refinements = "refine_never|refine_ifneeded|refine_always";
constexpr OptionSpec gmres_table[] = {
    {"ksp_gmres_restart", Type::integer, "30", "The iterations between restarts; each keeps one more vector.", {}, 1},
    {"ksp_orthogonalization", Type::choice, "cgs",
     "Classical or modified Gram-Schmidt; cgs_lagged has one reduction an iteration, for many ranks.",
     "cgs|mgs|cgs_lagged"},
    {"ksp_orthogonalization_cgs_refinement_type", Type::choice, "refine_never",
     "When classical Gram-Schmidt makes a second pass.", refinements},
    {"ksp_gmres_precision", Type::choice, "full",
     "mixed stores the basis in single precision, and regains full accuracy by restarting.", "full|mixed"},
    {.name = "ksp_gmres_classicalgramschmidt", .choices = "cgs", .alias_of = "ksp_orthogonalization"},
    {.name = "ksp_gmres_modifiedgramschmidt", .choices = "mgs", .alias_of = "ksp_orthogonalization"},
    {.name = "ksp_gmres_cgs_refinement_type",
     .type = Type::choice,
     .choices = refinements,
     .alias_of = "ksp_orthogonalization_cgs_refinement_type"},
};

constexpr Variant gmres_variants[] = {{Side::left, NormType::preconditioned},
                                      {Side::right, NormType::unpreconditioned, Rounding::tolerated},
                                      {Side::left, NormType::none},
                                      {Side::right, NormType::none, Rounding::tolerated}};

template <class T>
struct Cycle {
  using R = Real<T>;

  ConvergenceTest<R>* convergence;
  const ArnoldiScalars<T>* arnoldi;
  Hessenberg<T> small;
  int length;
  R rounding;  // The machine epsilon of the stored basis.
  T* log;      // H's square part in the first cycle, column by column, if the spectrum is wanted.
  int logged = 0;
  bool is_first = true;
  int solved_columns = 0;
  R first_norm = 0;
  bool met_singularity = false;

  // Starts a cycle from the norm of the recomputed residual.
  KRAIT_INLINE void begin(R norm) {
    // It is a breakdown if the last cycle's residual estimate was far off (PETSc's test), or if that cycle met a
    // singular H and made no progress.
    const bool is_off = abs(norm - convergence->norm) > R(0.1) * first_norm;
    const bool is_stuck = met_singularity && norm > (1 - std::sqrt(rounding)) * first_norm;
    const bool broke_down = first_norm > 0 && (is_off || is_stuck);
    convergence->test(norm);
    if (broke_down && convergence->tests_norm && norm > convergence->target)
      convergence->end(Reason::diverged_breakdown);
    small.restart(norm);
    is_first = first_norm == 0;
    first_norm = norm;
    met_singularity = false;
  }

  KRAIT_INLINE void add_column(R below) {
    if (!is_finite(below)) return convergence->end(Reason::diverged_nanorinf);
    if (log && is_first) log_column(below);
    const R noise = 8 * rounding * arnoldi->largest;
    met_singularity = !small.append(arnoldi->h, below, noise);
    if (met_singularity) small.drop_harmful_columns(noise);
    ++convergence->iterations;
    convergence->test(small.residual());
    // A low-precision basis loses orthogonality once the residual has fallen by sqrt(rounding), so restart there.
    if (rounding > epsilon<R>) convergence->pause_to_confirm(std::sqrt(rounding) * first_norm);
    const bool space_is_exhausted = below <= noise;
    if (met_singularity || space_is_exhausted || small.columns() == length) convergence->pause();
  }

  KRAIT_INLINE void log_column(R below) {
    T* column = log + std::size_t(logged) * length;
    for (int row = 0; row < length; ++row)
      column[row] = row <= logged ? arnoldi->h[row] : row == logged + 1 ? T(below) : T{};
    ++logged;
  }

  // Solves for y, and rescales it for the unnormalised columns of the basis.
  KRAIT_INLINE void solve(T* weights) {
    solved_columns = small.columns();
    small.solve(weights);
    for (int c = 0; c < solved_columns; ++c) weights[c] *= arnoldi->inverse_size[c];
  }
};

template <class T, class Stored>
class Gmres final : public KrylovMethod<T> {
 public:
  using R = Real<T>;

  Gmres(const KrylovSystem<T>& system, int restart, Orthogonalization orthogonalization, Flexibility flexibility)
      : system_(system),
        exec_(executor(system.A.device())),
        n_(system.A.local_rows()),
        restart_(restart),
        flexibility_(flexibility),
        M_varies_(system.M.traits().has_lower_precision || system.M.traits().is_nonlinear),
        x_(exec_, n_, "GMRES's vectors"),
        v_(exec_, n_, "GMRES's vectors"),
        z_(exec_, system.M.diagonal_scaling() ? 0 : n_, "GMRES's vectors"),
        kept_(exec_,
              is_flexible()
                  ? padded_stride(n_) * (orthogonalization == Orthogonalization::lagged ? restart + 1 : restart)
                  : 0,
              "the Krylov basis"),
        arnoldi_(exec_, n_, restart, orthogonalization, v_.data(), fused(Side::right)),
        weights_(exec_, restart, "GMRES's small problem"),
        small_storage_(exec_, Hessenberg<T>::storage_size(restart), "GMRES's small problem"),
        log_(exec_, system.estimates_spectrum ? std::size_t(restart) * restart : 0, "GMRES's small problem"),
        cycle_(exec_, 1, "GMRES's small problem") {}

  void solve() override {
    const Cycle<T> start{system_.iteration.convergence(),
                         arnoldi_.scalars(),
                         {small_storage_.data(), size_t(restart_)},
                         restart_,
                         epsilon<Stored>,
                         log_.data()};
    exec_.copy(cycle_.data(), &start, sizeof start);
    arnoldi_.forget_scale();
    x_.zero();
    begin_cycle(system_.rhs);
    while (system_.iteration.repeat([this] { step(); }, arnoldi_.mode(), arnoldi_.steps_for(restart_))) {
      add_correction(x_.data());
      begin_cycle(residual());
    }
  }

  void form_solution() override { add_correction(system_.work); }

  Spectrum spectrum() const override {
    const int n = exec_.read(&cycle_.data()->logged);
    const std::vector<T> columns = log_.download();
    std::vector<std::complex<double>> H;
    for (int c = 0; c < n; ++c) {
      for (const T h : std::span(columns).subspan(std::size_t(c) * restart_, n)) H.emplace_back(real(h), imag(h));
    }
    return spectrum_of(H, n);
  }

  void step() {
    T *w = system_.work, *z = z_.data();
    const DiagonalScaling<T> left = fused(Side::left);
    if (applies(Side::right)) precondition(system_.M, v_.data(), z);
    const T* in = applies(Side::right) ? z : v_.data();
    T* out = applies(Side::left) ? z : w;
    const BasisView<T> Z = kept(arnoldi_.basis().count);
    for_each_product(
        system_.A, in, out, KRAIT_LAMBDA(Local i, T Av) {
          out[i] = left(i, Av);
          if (Z.data) Z.column(*Z.count - 1)[i] = z[i];
        });
    if (applies(Side::left)) precondition(system_.M, z, w);

    Cycle<T>* cycle = cycle_.data();
    arnoldi_.extend(
        w, KRAIT_LAMBDA(R below) { cycle->add_column(below); });
  }

  void begin_cycle(const T* r) {
    if (applies(Side::left)) precondition(system_.M, r, z_.data());
    const T* first = applies(Side::left) ? z_.data() : r;
    const DiagonalScaling<T> left = fused(Side::left);
    Cycle<T>* cycle = cycle_.data();
    arnoldi_.restart(
        KRAIT_LAMBDA(Local i) { return left(i, first[i]); }, KRAIT_LAMBDA(R norm) { cycle->begin(norm); });
  }

  const T* residual() const {
    subtract_product<T>(system_.A, x_.data(), system_.rhs, system_.work);
    return system_.work;
  }

  // out = x + V y, or x + M V y from the right.
  void add_correction(T* out) const {
    Cycle<T>* cycle = cycle_.data();
    T *x = x_.data(), *y = weights_.data(), *z = z_.data(), *w = system_.work;
    const Event event(exec_, "GMRESCorrection", passes<T>(arnoldi_.steps_taken() + 2, n_));
    exec_.once(KRAIT_LAMBDA() { cycle->solve(y); });
    CombinationRows<T, Stored> Vy{n_, arnoldi_.basis(), y};
    Vy.V.count = &cycle->solved_columns;
    const DiagonalScaling<T> right = fused(Side::right);
    const auto add = KRAIT_LAMBDA(Local i, T value) { out[i] = x[i] + right(i, value); };
    if (is_flexible()) {
      for_each_row(exec_, CombinationRows<T>{n_, kept(Vy.V.count), y}, add);
    } else if (applies(Side::right)) {
      for_each_row(
          exec_, Vy, KRAIT_LAMBDA(Local i, T value) { z[i] = value; });
      precondition(system_.M, z, w);
      exec_.for_each(
          n_, KRAIT_LAMBDA(Local i) { out[i] = x[i] + w[i]; });
    } else {
      for_each_row(exec_, Vy, add);
    }
  }

 private:
  // Whether M is applied on `side` as a separate operator. A diagonal M is fused into another kernel instead.
  bool applies(Side side) const { return system_.variant.side == side && !system_.M.diagonal_scaling(); }

  bool is_flexible() const { return applies(Side::right) && (flexibility_ == Flexibility::always || M_varies_); }

  BasisView<T> kept(const int* count) const { return {kept_.data(), padded_stride(n_), n_, count}; }

  DiagonalScaling<T> fused(Side side) const {
    return system_.variant.side == side ? system_.M.diagonal_scaling().value_or(DiagonalScaling<T>{})
                                        : DiagonalScaling<T>{};
  }

  KrylovSystem<T> system_;
  Executor& exec_;
  Local n_;
  int restart_;
  Flexibility flexibility_;
  bool M_varies_;
  Buffer<T> x_, v_, z_, kept_;
  Arnoldi<T, Stored> arnoldi_;
  Buffer<T> weights_, small_storage_, log_;
  Buffer<Cycle<T>> cycle_;
};

Orthogonalization orthogonalization(const OptionReader& reader) {
  if (reader.choice(gmres_table, "ksp_orthogonalization") == "mgs") return Orthogonalization::modified;
  const std::string refinement = reader.choice(gmres_table, "ksp_orthogonalization_cgs_refinement_type");
  if (reader.choice(gmres_table, "ksp_orthogonalization") == "cgs_lagged") {
    if (refinement != "refine_never")
      throw Error("-" + reader.prefix() + "ksp_orthogonalization cgs_lagged makes no second pass; use cgs");
    return Orthogonalization::lagged;
  }
  if (refinement == "refine_never") return Orthogonalization::classical;
  return refinement == "refine_always" ? Orthogonalization::classical_twice
                                       : Orthogonalization::classical_twice_if_needed;
}

template <class T>
std::unique_ptr<KrylovMethod<T>> new_gmres(const KrylovSystem<T>& system, const OptionReader& reader) {
  return make_gmres(system, reader, Flexibility::if_needed);
}

}  // namespace

OptionTable gmres_options() { return gmres_table; }

template <class T>
std::unique_ptr<KrylovMethod<T>> make_gmres(const KrylovSystem<T>& system, const OptionReader& reader,
                                            Flexibility flexibility) {
  // A basis has no more columns than rows.
  const Index longest = std::clamp<Index>(system.A.rows().size(), 1, most_local_items);
  const auto restart = static_cast<int>(std::min(reader.get(gmres_table, "ksp_gmres_restart").integer(), longest));
  if (reader.choice(gmres_table, "ksp_gmres_precision") == "mixed") {
    return std::make_unique<Gmres<T, Single<T>>>(system, restart, orthogonalization(reader), flexibility);
  }
  return std::make_unique<Gmres<T, T>>(system, restart, orthogonalization(reader), flexibility);
}

template <class T>
KrylovType<T> gmres() {
  return {.name = "gmres",
          .variants = gmres_variants,
          .options = gmres_table,
          .make = new_gmres<T>,
          .estimates_spectrum = true,
          .flexible = Flexible::from_right};
}

KRAIT_INSTANTIATE_FUNCTION(gmres)
KRAIT_INSTANTIATE_FUNCTION(make_gmres)

}  // namespace krait::detail::KRAIT_BACKEND
