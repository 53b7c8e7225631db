// A direct solver by Eigen, on the host of rank 0, to which the matrix and each right-hand side are sent.
#include <fmt/format.h>

#include <algorithm>

#include "core/progress.hpp"
#include "solvers/factor/direct.hpp"
#include "solvers/factor/eigen_factors.hpp"

namespace krait::detail {
namespace {

// Collective. Gathers the matrix on rank 0; other ranks get an empty one.
template <class T>
HostMatrix<Double<T>> gathered(const Matrix<T>& A) {
  const Communicator& comm = A.device().comm();
  ItemsByRank<Entry<T>> outgoing;
  comm.share_errors([&] {
    outgoing[0] = A.own_entries();
    std::ranges::sort(outgoing[0], {}, [](const Entry<T>& entry) { return std::pair(entry.row, entry.column); });
  });
  const ItemsByRank<Entry<T>> arrived = comm.size() == 1 ? std::move(outgoing) : comm.sparse_alltoall(outgoing);
  HostMatrix<Double<T>> whole;
  comm.share_errors([&] {
    for (const auto& [rank, entries] : arrived) {
      for (const auto& [row, column, value] : entries) {
        while (whole.rows() < row) whole.end_row();
        whole.columns.push_back(static_cast<Local>(column));
        whole.values.push_back(on_host<Double<T>>(value));
      }
    }
    while (comm.rank() == 0 && whole.rows() < A.rows().size()) whole.end_row();
  });
  return whole;
}

template <class T>
class EigenSolver final : public DirectSolver<T> {
 public:
  using Fault = typename Direct<Double<T>>::Fault;

  // Collective.
  EigenSolver(const Matrix<T>& A, const DirectRequest& request)
      : DirectSolver<T>(A), misses_cudss_(request.misses_cudss) {
    const EigenRequest how{request.is_cholesky && looks_definite(A), request.ordering.value_or(Ordering::amd),
                           request.most_entries, request.shift};
    Progress::stage("Factoring by Eigen");
    const Communicator& comm = A.device().comm();
    Direct<Double<T>> result;
    {
      const HostMatrix<Double<T>> whole = gathered(A);
      comm.share_errors([&] {
        if (whole.rows() > 0) result = factor_directly(whole, how);
      });
    }
    require_success(A, comm.broadcast(result.fault, 0), comm.broadcast(result.row, 0), request);
    factors_ = std::move(result.factors);
    entries_ = comm.broadcast(factors_ ? factors_->entries() : 0, 0);
    int first = 0, rank = 0;
    for (const Local count : comm.allgather(A.local_rows())) {
      if (comm.rank() == 0 && count > 0) at_root_.push_back({rank, first, count});
      if (comm.rank() == rank++ && count > 0) here_.push_back({0, 0, count});
      first += count;
    }
    this->device().count_host_bytes(bytes());
  }

  EigenSolver(const EigenSolver&) = delete;
  EigenSolver& operator=(const EigenSolver&) = delete;
  ~EigenSolver() override { this->device().count_host_bytes(-bytes()); }

  OperatorTraits own_traits() const override {
    return {.keeps_definiteness = true, .needs_host = true, .misses_cudss = misses_cudss_};
  }

  std::string describe() const override {
    return fmt::format("{} entries in the factors; factored and solved on the host{}, by Eigen", entries_,
                       this->rows().context().ranks() > 1 ? " of rank 0, which gathers the matrix" : "");
  }

  void solve(const T* b, T* x, bool is_transposed) const override {
    Device& device = this->device();
    std::vector<T> own(this->local_rows()), whole(factors_ ? this->rows().size() : 0);
    device.copy(own.data(), b, own.size() * sizeof(T));
    device.wait();
    device.comm().start_exchange({here_, own.data(), at_root_, whole.data(), sizeof(T)});
    device.comm().finish_exchange();
    if (factors_) {
      std::vector<Double<T>> precise = all_on_host<Double<T>>(whole);
      factors_->solve(precise, is_transposed);
      whole = all_on_host<T>(precise);
    }
    device.comm().start_exchange({at_root_, whole.data(), here_, own.data(), sizeof(T)});
    device.comm().finish_exchange();
    device.copy(x, own.data(), own.size() * sizeof(T));
    device.wait();
  }

 private:
  std::ptrdiff_t bytes() const { return factors_ ? entries_ * Index{sizeof(Double<T>) + sizeof(Local)} : 0; }

  static void require_success(const Matrix<T>& A, Fault fault, Index row, const DirectRequest& request) {
    using enum Failure::Cause;
    if (fault == Fault::none) return;
    if (fault == Fault::too_large) throw FailedSetUp({too_much_fill, {.limit = request.most_entries}});
    throw failure_in_row(A, fault == Fault::singular_pattern ? singular_pattern : singular_pivot, row);
  }

  bool misses_cudss_;
  std::unique_ptr<DirectFactors<Double<T>>> factors_;
  Index entries_ = 0;
  std::vector<Route> here_, at_root_;
};

}  // namespace

template <class T>
std::shared_ptr<Preconditioner<T>> eigen_solver(const Matrix<T>& A, const DirectRequest& request) {
  return std::make_shared<EigenSolver<T>>(A, request);
}

KRAIT_INSTANTIATE_FUNCTION(eigen_solver)

}  // namespace krait::detail
