// The levels of -pc_type mg, whose transfers the user has given.
#include "solvers/multigrid/coarsening/coarsening.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
class GivenGrids final : public Coarsening<T> {
 public:
  explicit GivenGrids(const Matrix<T>& finest) : grids_(finest.hints().grids) {}

  std::optional<Transfers<T>> coarsen(const GhostedCsr<T>& /*A*/, const Exchange& /*halo*/, int level) override {
    if (level == std::ssize(grids_)) return std::nullopt;
    const auto& [P, R] = grids_[level];
    return Transfers<T>{copy_of(*P), R ? copy_of(*R) : adjoint(P->entries())};
  }

  bool is_symmetric() const override { return !grids_.front().restriction; }

 private:
  static Entries<T> copy_of(const Matrix<T>& A) {
    return {A.entries().pattern, with_shared_errors(A.device(), [&] { return A.values().clone("a multigrid level"); })};
  }

  const std::vector<GridTransfer<T>>& grids_;
};

}  // namespace

template <class T>
std::unique_ptr<Coarsening<T>> given(const Matrix<T>& finest, const amg::Parameters& /*parameters*/) {
  return std::make_unique<GivenGrids<T>>(finest);
}

KRAIT_INSTANTIATE_FUNCTION(given)

}  // namespace krait::detail::KRAIT_BACKEND
