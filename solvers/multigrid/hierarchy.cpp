#include "solvers/multigrid/hierarchy.hpp"

#include <fmt/format.h>

#include <cmath>

namespace krait::detail::amg {

template <class T>
std::string Hierarchy<T>::describe() const {
  double nonzeros = 0;
  for (const Size& size : sizes_) nonzeros += double(size.nonzeros);
  std::string text =
      fmt::format("{}\nlevels={}, operator complexity={:.3f}, memory={:.1f} MB, {} precision, refreshes={}\n",
                  parameters_.describe(of_coarsening_), levels(), nonzeros / std::max(1.0, double(sizes_[0].nonzeros)),
                  double(bytes_) / 1e6, this->own_traits().has_lower_precision ? "mixed" : "full", refreshes_);
  for (int level = 0; level < levels(); ++level) {
    const Size& size = sizes_[level];
    text += fmt::format("level {}: rows={}, nonzeros={}, ranks={}\n", level, size.rows, size.nonzeros, size.ranks);
    if (level + 1 == levels() || size.solver != sizes_[level + 1].solver)
      text += fmt::format("  down to here: {}\n", size.solver);
  }
  return text;
}

// Solves differ in their tolerances and guesses, so compare the iterations per digit gained.
template <class T>
void Hierarchy<T>::note_solve(int iterations, double reduction) {
  Preconditioner<T>::note_solve(iterations, reduction);
  const double digits = reduction < 1 ? std::min(-std::log10(reduction), 20.0) : 0;
  if (refreshes_ == 0 && !iterations_a_digit_ && digits >= 1) iterations_a_digit_ = iterations / digits;
  if (refreshes_ == 0 || parameters_.reuses_prolongation) return;
  constexpr double usual_rate = 2;
  const bool has_failed = iterations > 0 && digits == 0;
  has_decayed_ = has_failed || iterations > 1.5 * iterations_a_digit_.value_or(usual_rate) * std::max(digits, 1.0) + 2;
}

template <class T>
void Hierarchy<T>::add_level(const Pattern& pattern, std::string solver) {
  const int ranks = this->device().comm().allreduce(pattern.local.rows > 0 ? 1 : 0);
  sizes_.push_back({pattern.rows.size(), pattern.nonzeros, ranks, std::move(solver)});
}

template <class T>
bool Hierarchy<T>::keeps_prolongation(const MatrixFacts& facts) {
  ++refreshes_;
  const bool never_coarsened = levels() == 1 && sizes_[0].rows > parameters_.coarse_rows && parameters_.most_levels > 1;
  const MatrixFacts& before = parameters_.facts;
  if (!is_worth_keeping_ || has_decayed_ || facts.is_hermitian != before.is_hermitian) return false;
  if (never_coarsened && parameters_.coarsening) return false;
  const bool is_diffusion_still = before.is_like_diffusion && facts.is_like_diffusion && facts.is_hermitian;
  const bool is_same_kind = facts.is_like_m_matrix == before.is_like_m_matrix || is_diffusion_still;
  return parameters_.reuses_prolongation.value_or(is_same_kind && facts.is_one_sided == before.is_one_sided);
}

KRAIT_INSTANTIATE_CLASS(Hierarchy)

}  // namespace krait::detail::amg
