#include "solvers/factor/root_direct.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.hpp"
#include "solvers/factor/options.hpp"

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
class RootDirectSolver final : public Preconditioner<T> {
 public:
  using Fault = typename Direct<Double<T>>::Fault;

  // Collective.
  RootDirectSolver(const Matrix<T>& A, const DirectRequest& request) : Preconditioner<T>(A) {
    const Communicator& comm = A.device().comm();
    Direct<Double<T>> result;
    {
      const HostMatrix<Double<T>> whole = gathered(A);
      comm.share_errors([&] {
        if (whole.rows() > 0) result = factor_directly(whole, request);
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

  RootDirectSolver(const RootDirectSolver&) = delete;
  RootDirectSolver& operator=(const RootDirectSolver&) = delete;
  ~RootDirectSolver() override { this->device().count_host_bytes(-bytes()); }

  OperatorTraits own_traits() const override { return {.keeps_definiteness = true, .needs_host = true}; }

  std::string describe() const override {
    return fmt::format("{} entries in the factors; factored and solved on the host{}, by Eigen", entries_,
                       this->rows().context().ranks() > 1 ? " of rank 0, which gathers the matrix" : "");
  }

  void apply(const T* b, T* x) const override {
    Device& device = this->device();
    std::vector<T> own(this->local_rows()), whole(factors_ ? this->rows().size() : 0);
    device.copy(own.data(), b, own.size() * sizeof(T));
    device.wait();
    device.comm().start_exchange({here_, own.data(), at_root_, whole.data(), sizeof(T)});
    device.comm().finish_exchange();
    if (factors_) {
      std::vector<Double<T>> precise = all_on_host<Double<T>>(whole);
      factors_->solve(precise);
      whole = all_on_host<T>(precise);
    }
    device.comm().start_exchange({at_root_, whole.data(), here_, own.data(), sizeof(T)});
    device.comm().finish_exchange();
    device.copy(x, own.data(), own.size() * sizeof(T));
    device.wait();
  }

 private:
  std::ptrdiff_t bytes() const { return factors_ ? entries_ * Index{sizeof(Double<T>) + sizeof(Local)} : 0; }

  // Collective, because only a row's owner knows the user's number for it.
  static void require_success(const Matrix<T>& A, Fault fault, Index row, const DirectRequest& request) {
    using enum Failure::Cause;
    if (fault == Fault::none) return;
    if (fault == Fault::too_large) throw FailedSetUp({too_much_fill, {.limit = request.most_entries}});
    const Communicator& comm = A.device().comm();
    const auto of_pivot = request.kind == DirectRequest::Kind::lu ? singular_pivot : indefinite_pivot;
    throw FailedSetUp({fault == Fault::singular_pattern ? singular_pattern : of_pivot,
                       {.row = comm.allreduce(A.owns(row) ? A.users_row(row) : 0),
                        .rank = comm.size() > 1 ? A.rows().owner(row) : -1}});
  }

  std::unique_ptr<DirectFactors<Double<T>>> factors_;
  Index entries_ = 0;
  std::vector<Route> here_, at_root_;
};

}  // namespace

template <class T>
std::shared_ptr<Preconditioner<T>> root_direct_solver(const PreconditionerRequest<T>& request,
                                                      DirectRequest::Kind kind) {
  const std::string_view name = kind == DirectRequest::Kind::lu ? "lu" : "cholesky";
  const Matrix<T>& A = request.matrix(name);
  const OptionReader& options = request.options;
  if (std::max(A.pattern().nonzeros, A.rows().size()) > most_gathered_entries) {
    fail("-{}pc_type {} works on one host, and takes at most {} rows and entries, but this matrix has {} and {}",
         options.prefix(), name, most_gathered_entries, A.rows().size(), A.pattern().nonzeros);
  }
  require_finite(A);
  if (kind == DirectRequest::Kind::cholesky) require_hermitian(A, options, name, "lu");
  const DirectRequest how{kind, ordering_from(options, Ordering::amd),
                          options.integer_or(factor_options(), "pc_factor_max_entries", 1000000000),
                          first_shift(options, A.null_space().owner != nullptr)};
  return std::make_shared<RootDirectSolver<T>>(A, how);
}

KRAIT_INSTANTIATE_FUNCTION(root_direct_solver)

}  // namespace krait::detail
