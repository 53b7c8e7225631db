// A regularised dense inverse, which tolerates a singular matrix; multigrid's coarse solver. Each rank that has rows
// inverts the whole matrix on its host, and keeps its own rows of the inverse on the back end.
#include <numeric>

#include "core/progress.hpp"
#include "exec/event_log.hpp"
#include "linalg/assembly/pattern_ops.hpp"
#include "linalg/dense/dense.hpp"
#include "solvers/factor/host_matrix.hpp"
#include "solvers/interface/preconditioner.hpp"
#include "team_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
class DenseInverse final : public Preconditioner<T> {
 public:
  explicit DenseInverse(const LinearOperator<T>& A) : Preconditioner<T>(A) {
    const Layout& layout = A.rows();
    std::vector<Index> others(A.local_rows() > 0 ? layout.size() : 0);
    std::iota(others.begin(), others.end(), 0);
    std::erase_if(others, [own = Range(layout)](Index row) { return own.owns(row); });
    halo_ = halo_for(layout, others);
    A.device().comm().share_errors([&] {
      halo_.reserve(sizeof(T));
      inverse_ = Buffer<T>(A.device(), A.local_rows() * layout.size(), "a dense inverse");
    });
  }

  bool update(const LinearOperator<T>& A) override {
    const auto n = static_cast<int>(A.rows().size());
    Progress::stage("Inverting a dense matrix");
    const ItemsByRank<Entry<T>> entries = share_entries(*as_matrix(A));
    A.device().comm().share_errors([&] {
      if (A.local_rows() == 0) return;
      std::vector<Double<T>> dense(std::size_t(n) * n);
      for (const auto& [rank, some] : entries) {
        for (const auto& [row, column, value] : some) dense[row * n + column] = on_host<Double<T>>(value);
      }
      // The threshold is far above epsilon, because cancellation in R A P leaves larger errors in a coarse matrix.
      dense = regularised_inverse(dense, n, std::pow(double{epsilon<T>}, 5.0 / 8), A.device().threads());
      std::vector<T> own(inverse_.size());
      const Index start = A.rows().first() * n;
      for (std::size_t at = 0; at < own.size(); ++at) own[at] = on_host<T>(dense[start + at]);
      A.device().copy(inverse_.data(), own.data(), inverse_.bytes());
    });
    return true;
  }

  std::string describe() const override { return "inverted on the host"; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }

  void apply(const T* x, T* y) const override {
    const T *others = halo_.run(x), *inverse = inverse_.data();
    const auto n = static_cast<Local>(this->rows().size()), first = static_cast<Local>(this->rows().first());
    const Local own = this->local_rows();
    note_bytes(this->device(), double(inverse_.bytes()));
    for_each_team(
        executor(this->device()), {own, n, own * n, n}, KRAIT_LAMBDA(const Team& team, Local row) {
          const T sum = team.sum<T>(0, n, [&](Local j) {
            return inverse[row * n + j] * (j < first ? others[j] : j < first + own ? x[j - first] : others[j - own]);
          });
          if (team.leads()) y[row] = sum;
        });
  }

 private:
  // Each rank's entries go to all that have rows.
  static ItemsByRank<Entry<T>> share_entries(const Matrix<T>& A) {
    ItemsByRank<Entry<T>> outgoing;
    A.device().comm().share_errors([&] {
      const std::vector<Entry<T>> own = A.own_entries();
      for (Index row = 0; row < A.rows().size(); ++row) outgoing.try_emplace(A.rows().owner(row), own);
    });
    return A.device().comm().sparse_alltoall(outgoing);
  }

  Exchange halo_;
  Buffer<T> inverse_;
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_svd(const PreconditionerRequest<T>& request) {
  const Matrix<T>& A = request.matrix("svd");
  if (A.rows().size() > most_dense_rows) {
    throw Error("-" + request.options.prefix() + "pc_type svd is dense, and takes at most " +
                std::to_string(most_dense_rows) + " rows, but this matrix has " + std::to_string(A.rows().size()));
  }
  auto inverse = std::make_shared<DenseInverse<T>>(A);
  inverse->update(A);
  return inverse;
}

}  // namespace

template <class T>
PreconditionerType<T> svd() {
  return {.name = "svd", .make = new_svd<T>, .solves_directly = true, .takes_single_precision = true};
}

KRAIT_INSTANTIATE_FUNCTION(svd)

}  // namespace krait::detail::KRAIT_BACKEND
