// -pc_type gamg and mg: multigrid on levels from a coarsening, or from the user's prolongations; see docs/multigrid.md.
// This file picks the coarsening and the precision.
#include <krait/build.hpp>

#include "solvers/multigrid/coarsening/nodes.hpp"
#include "solvers/multigrid/multigrid.hpp"

namespace krait::detail::KRAIT_BACKEND {

#define KRAIT_DECLARE(name) \
  template <class T>        \
  std::unique_ptr<Coarsening<T>> name(const Matrix<T>& finest, const amg::Parameters& parameters);
KRAIT_COARSENINGS(KRAIT_DECLARE)
KRAIT_DECLARE(given)

namespace {

// The largest noise_gain() for mixed precision. On chains and high-contrast inclusions, iterations rise from 1e8 on.
constexpr double harmless_gain = 1e8;

// Estimates how much A amplifies rounding in x: the noise has the relative energy eps^2 x.Dx / x.Ax. The coarse
// correction for b = D 1 is a smooth x, for which that ratio is near its largest.
template <class T, class S>
double noise_gain(const Matrix<T>& matrix, const Cycle<T, S>& cycle) {
  Executor& exec = executor(matrix.device());
  const MatrixView<T> A = matrix.view();
  const Level<S>& finest = cycle.levels.front();
  S *b = finest.b.data(), *x = finest.x.data();
  const Real<T> inverse_unit = Real<T>(1 / cycle.unit);
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local i) { b[i] = converted<S>(A.diagonal(i) * inverse_unit); });
  finest.P->apply(cycle.coarse_correction(0, b), x);
  const auto sums = exec.comm().allreduce(exec.reduce<Sums<double, 2>>(
      A.rows, KRAIT_LAMBDA(Local i) {
        const double weight = abs(b[i]), size = abs(x[i]);
        return Sums<double, 2>{weight * size * size, weight * size};
      }));
  return sums[1] == 0 ? 0 : sums[0] / sums[1];
}

// Many files and programs give no block size, and a solid that is coarsened as a scalar problem hardly converges.
template <class T>
MatrixFacts facts_with_nodes(const Matrix<T>& A) {
  MatrixFacts facts = facts_of(A);
  if (facts.is_like_m_matrix || (facts.near_null_vectors > 0 && facts.block_size > 1) || facts.near_null_vectors == 1)
    return facts;
  const int size = size_of_translating_nodes(A, facts.block_size);
  if (size > 1) facts.block_size = size, facts.has_translations = true, facts.is_like_diffusion = false;
  return facts;
}

template <class T, amg::Levels levels>
std::shared_ptr<Preconditioner<T>> make(const PreconditionerRequest<T>& request) {
  const Matrix<T>& A = request.matrix(levels == amg::Levels::given ? "mg" : "gamg");
  if (levels == amg::Levels::given && A.hints().grids.empty()) {
    const std::string option = "-" + request.options.prefix() + "pc_type";
    throw Error(option +
                " mg needs the prolongations between your grids, and this matrix has none: call "
                "CsrMatrix::set_prolongations, or use " +
                option + " gamg");
  }
  const Couplings couplings = A.couplings();
  const amg::Parameters parameters(request.options, levels == amg::Levels::given ? facts_of(A) : facts_with_nodes(A),
                                   levels);
#define KRAIT_LIST(name) name<T>,
  const MakeCoarsening<T> all[] = {KRAIT_COARSENINGS(KRAIT_LIST)};
  const MakeCoarsening<T> coarsening = parameters.coarsening ? all[std::size_t(*parameters.coarsening)] : given<T>;

  if constexpr (!std::is_same_v<T, Single<T>> &&
                has_scalar<std::conditional_t<is_complex<T>, std::complex<float>, float>>) {
    const double unit = couplings.middle();
    if (request.rounding == Rounding::tolerated && A.rows().size() > parameters.coarse_rows &&
        parameters.allows_single_precision() && couplings.fit_single_precision(unit)) {
      auto mixed = std::make_shared<Multigrid<T, Single<T>>>(A, parameters, coarsening(A, parameters), unit);
      if (mixed->has_levels() && noise_gain(A, mixed->cycle()) < harmless_gain) return mixed;
      return std::move(*mixed).promoted(A);
    }
  }
  auto full = std::make_shared<Multigrid<T, T>>(A, parameters, coarsening(A, parameters), 1);
  if (!is_finite(couplings.largest_entry.value)) full->give_up();
  return full;
}

}  // namespace

template <class T>
PreconditionerType<T> gamg() {
  return {.name = "gamg",
          .options = amg::options(),
          .make = make<T, amg::Levels::algebraic>,
          .inner_prefixes = amg::inner_prefixes,
          .takes_single_precision = true,
          .needs_standard_form = true};
}

template <class T>
PreconditionerType<T> mg() {
  return {.name = "mg",
          .options = amg::options(),
          .make = make<T, amg::Levels::given>,
          .inner_prefixes = amg::inner_prefixes,
          .needs_standard_form = true};
}

KRAIT_INSTANTIATE_FUNCTION(gamg)
KRAIT_INSTANTIATE_FUNCTION(mg)

}  // namespace krait::detail::KRAIT_BACKEND
