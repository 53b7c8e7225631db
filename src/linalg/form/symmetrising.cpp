#include "linalg/form/symmetrising.hpp"

#include <algorithm>

#include "linalg/form/form_ops.hpp"

namespace krait::detail {
namespace {

constexpr const char* for_factors = "a matrix's analysis";

// An entry below this fraction of the largest off-diagonal entry, in both its rows, may be mostly rounding error.
constexpr double least_strength = 1e-3;

// This many rows are tried first: most unsuitable matrices fail there, which saves copying the rest to the host.
constexpr Local sample_rows = 20000;

// If the scaled rows' sizes spread wider than this, the factors are merely symmetrising a convection term.
constexpr double widest_spread = 1e12;

template <class T>
class Symmetriser {
 public:
  Symmetriser(const Matrix<T>& A, const Buffer<RowFacts>& facts, const Buffer<double>& sizes)
      : A_(A),
        given_facts_(facts),
        given_sizes_(sizes),
        given_scales_(A.device(), A.local_rows(), for_factors),
        remote_(A.remote_entries()) {
    A.ops().row_scales(A, given_scales_.data());
  }

  // Searches the first `count` local rows. Returns false if two paths give different factors.
  bool search_own_rows(Local count) {
    const std::vector<Offset> offsets = A_.pattern().local.offsets.download(0, count + 1);
    const std::vector<Local> columns = A_.pattern().local.columns.download(0, offsets.back());
    const std::vector<T> values = A_.values().download(0, columns.size());
    facts_ = given_facts_.download(0, count);
    sizes_ = given_sizes_.download(0, count);
    scales_ = given_scales_.download(0, count);
    factors_.assign(count, 0);
    component_of_.assign(count, -1);
    components_.clear();
    std::vector<Local> queue;
    for (Local root = 0; root < count; ++root) {
      if (component_of_[root] >= 0 || !takes_part(root)) continue;
      factors_[root] = (facts_[root].has_negative_diagonal ? -1 : 1) / sizes_[root];
      component_of_[root] = static_cast<Local>(components_.size());
      components_.push_back({A_.rows().first() + root, 1});
      queue.assign(1, root);
      for (std::size_t next = 0; next < queue.size(); ++next) {
        const Local i = queue[next];
        for (Offset k = offsets[i]; k < offsets[i + 1]; ++k) {
          const Local j = columns[k];
          if (j >= count) continue;
          const Offset back = find(columns.data(), offsets[j], offsets[j + 1], i);
          const double factor = factors_[i] * ratio(values[k], scales_[i], j, back < 0 ? T{} : values[back]);
          if (factor == 0) continue;
          if (component_of_[j] < 0) factors_[j] = factor, component_of_[j] = component_of_[i], queue.push_back(j);
          if (!(std::abs(factor / factors_[j] - 1) < std::sqrt(epsilon<T>))) return false;
        }
      }
    }
    return true;
  }

  // Collective. One round of exchange with the neighbours. Returns whether any component has adopted a lower root.
  bool pass_on() {
    const Index first = A_.rows().first();
    ItemsByRank<Offer> offers;
    for (const Entry<T>& entry : remote_) {
      const auto i = static_cast<Local>(entry.row - first);
      if (takes_part(i))
        offers[A_.rows().owner(entry.column)].push_back(
            {entry, scales_[i], components_[component_of_[i]].root, factor_of(i)});
    }
    const auto place = [](const Entry<T>& entry) { return std::pair(entry.row, entry.column); };
    int changes = 0;
    for (const auto& [rank, received] : A_.device().comm().sparse_alltoall(offers)) {
      for (const auto& [entry, scale, root, factor] : received) {
        const auto j = static_cast<Local>(entry.column - first);
        const std::pair wanted(entry.column, entry.row);
        const auto mirror = std::ranges::lower_bound(remote_, wanted, {}, place);
        const double step =
            ratio(entry.value, scale, j, mirror != remote_.end() && place(*mirror) == wanted ? mirror->value : T{});
        if (step == 0 || root >= components_[component_of_[j]].root) continue;
        components_[component_of_[j]] = {root, factor * step / factors_[j]};
        changes = 1;
      }
    }
    return A_.device().comm().allreduce(changes) > 0;
  }

  // Also adds the scaled sizes of the ordinary rows to `range`; a row whose diagonal gets the wrong sign counts as 0.
  std::vector<double> factors(Diagonal wanted, SizeRange& range) const {
    std::vector<double> all(factors_.size());
    for (Local i = 0; i < A_.local_rows(); ++i) {
      if (takes_part(i)) all[i] = factor_of(i);
      const bool fits = wanted == Diagonal::any || (all[i] < 0) == facts_[i].has_negative_diagonal;
      const double size = fits ? std::abs(all[i]) * sizes_[i] : 0;
      if (facts_[i].kind == RowKind::ordinary) range += {{size}, {size}};
    }
    return all;
  }

 private:
  struct Component {
    Index root;  // The lowest row that it is known to be connected with.
    double factor;
  };

  struct Offer {
    Entry<T> entry;
    double row_scale;
    Index root;
    double factor;
  };

  bool takes_part(Local i) const { return facts_[i].kind != RowKind::identity && sizes_[i] > 0; }
  double factor_of(Local i) const { return components_[component_of_[i]].factor * factors_[i]; }

  // f[j] / f[i], or 0 if this pair of entries does not determine it.
  double ratio(T entry, double row_scale, Local j, T mirror) const {
    const bool is_strong = abs(entry) >= least_strength * row_scale || abs(mirror) >= least_strength * scales_[j];
    if (!takes_part(j) || !is_strong || entry == T{} || mirror == T{}) return 0;
    return std::copysign(double{abs(entry)} / abs(mirror), real(sign(entry) * sign(mirror)));
  }

  const Matrix<T>& A_;
  const Buffer<RowFacts>& given_facts_;
  const Buffer<double>& given_sizes_;
  Buffer<Real<T>> given_scales_;
  std::vector<RowFacts> facts_;
  std::vector<double> sizes_;
  std::vector<Real<T>> scales_;
  std::vector<Entry<T>> remote_;
  std::vector<double> factors_;  // Within each component.
  std::vector<Local> component_of_;
  std::vector<Component> components_;
};

}  // namespace

template <class T>
std::optional<Buffer<double>> symmetrising_factors(const Matrix<T>& A, const Buffer<RowFacts>& facts,
                                                   const Buffer<double>& sizes, Diagonal wanted) {
  const Communicator& comm = A.device().comm();
  std::unique_ptr<Symmetriser<T>> search;
  bool agrees = false;
  comm.share_errors([&] {
    search = std::make_unique<Symmetriser<T>>(A, facts, sizes);
    agrees = search->search_own_rows(std::min(A.local_rows(), sample_rows)) && search->search_own_rows(A.local_rows());
  });
  if (comm.allreduce(agrees ? 0 : 1) > 0) return std::nullopt;
  for (bool has_changed = comm.size() > 1; has_changed;) has_changed = search->pass_on();

  SizeRange range;
  Buffer<double> factors;
  comm.share_errors([&] { factors = Buffer<double>(A.device(), search->factors(wanted, range), for_factors); });
  range = comm.allreduce(range);
  if (!(range.most.value < widest_spread * range.least.value)) return std::nullopt;
  return factors;
}

KRAIT_INSTANTIATE_FUNCTION(symmetrising_factors)

}  // namespace krait::detail
