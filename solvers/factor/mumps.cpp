// The direct solver MUMPS (Amestoy, Duff, Koster and L'Excellent, 2001), on the hosts of all ranks. Each rank hands in
// its own entries and right-hand side. Only the graph goes to rank 0, to be ordered.
#include "solvers/factor/direct.hpp"

#ifdef KRAIT_MUMPS_LIBRARIES
#include <cmumps_c.h>
#include <dmumps_c.h>
#include <fmt/format.h>
#include <omp.h>
#include <smumps_c.h>
#include <zmumps_c.h>

#include <numeric>

#include "core/progress.hpp"
#include "core/shared_library.hpp"
#include "linalg/partition/graph_cut.hpp"
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {
namespace {

template <class T>
struct MumpsLibrary : SharedLibrary {
  static constexpr std::size_t kind = (is_complex<T> ? 2 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0);
  static constexpr char letter = "sdcz"[kind];
  using Instance =
      std::tuple_element_t<kind, std::tuple<SMUMPS_STRUC_C, DMUMPS_STRUC_C, CMUMPS_STRUC_C, ZMUMPS_STRUC_C>>;

  MumpsLibrary() : SharedLibrary(fmt::format(KRAIT_MUMPS_LIBRARIES, letter)) {}

  // Its BLAS takes memory and starts threads, so it is loaded only when needed.
  static const MumpsLibrary& get() {
    static const MumpsLibrary library;
    return library;
  }

  void (*run)(Instance*) = find<decltype(run)>(fmt::format("{}mumps_c", letter).c_str());
};

enum class Job { end = -2, begin = -1, analyse = 1, factor = 2, solve = 3 };

// One instance of MUMPS. Its parameters are numbered as in its manual. All calls are collective.
template <class T>
class MumpsInstance : public MumpsLibrary<T>::Instance {
 public:
  MumpsInstance(const Device& device, bool is_symmetric) : MumpsLibrary<T>::Instance{}, threads_(device.threads()) {
    this->comm_fortran = static_cast<MUMPS_INT>(device.comm().fortran_handle());
    this->par = 1;
    this->sym = is_symmetric ? 2 : 0;
    run(Job::begin);
    for (const int stream : {1, 2, 3, 4}) control(stream) = 0;
  }

  MumpsInstance(const MumpsInstance&) = delete;
  MumpsInstance& operator=(const MumpsInstance&) = delete;

  // Ranks may drop a solver at different times, and ending an instance is collective, so each ends its part alone.
  ~MumpsInstance() {
    if (!Communicator::can_send()) return;
    this->comm_fortran = static_cast<MUMPS_INT>(Communicator::fortran_handle_of_self());
    run(Job::end);
  }

  MUMPS_INT& control(int number) { return this->icntl[number - 1]; }
  Index own_info(int number) const { return this->info[number - 1]; }
  Index global_info(int number) const { return this->infog[number - 1]; }
  Index global_count(int number) const { return global_info(number) * (global_info(number) < 0 ? -1000000 : 1); }

  // Returns the status, which is negative after a failure, and the same on all ranks.
  Index run(Job task) {
    const int users_threads = omp_get_max_threads();
    omp_set_num_threads(threads_);
    this->job = static_cast<MUMPS_INT>(task);
    MumpsLibrary<T>::get().run(this);
    omp_set_num_threads(users_threads);
    return global_info(1);
  }

 private:
  int threads_;
};

template <class T>
class Mumps final : public DirectSolver<T> {
 public:
  // Collective.
  Mumps(const Matrix<T>& A, const DirectRequest& request)
      : DirectSolver<T>(A), request_(request), is_symmetric_(A.properties().symmetric) {
    mumps_.control(18) = 3;   // The matrix is distributed,
    mumps_.control(20) = 10;  // and so are b
    mumps_.control(21) = 1;   // and x.
    mumps_.control(24) = 1;   // Zero pivots are listed, and replaced.
    mumps_.cntl[2] = Real<T>(request.shift > 0 ? std::max<double>(request.shift, 10 * epsilon<T>) : 0);
    comm().share_errors([&] { list_entries(A); });
    analyse();
    factor(A);
  }

  Mumps(const Mumps&) = delete;
  Mumps& operator=(const Mumps&) = delete;
  ~Mumps() override { this->device().count_host_bytes(-bytes_); }

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& A = *as_matrix(source);
    require_finite(A);
    if (is_symmetric_ && !A.properties().symmetric) return false;
    factor(A);
    return true;
  }

  OperatorTraits own_traits() const override {
    return {.keeps_definiteness = true, .needs_host = true, .misses_cudss = request_.misses_cudss};
  }

  std::string describe() const override {
    return fmt::format("{} entries in the factors, {}; factored and solved on the host{}, by MUMPS {}",
                       mumps_.global_count(29), is_symmetric_ ? "L D L^T" : "L U",
                       comm().size() > 1 ? "s of all ranks" : "", MUMPS_VERSION);
  }

  // MUMPS leaves each entry of x on the rank that has its pivot.
  void solve(const T* b, T* x, bool is_transposed) const override {
    Device& device = this->device();
    const std::size_t bytes = this->local_rows() * sizeof(T);
    device.copy(own_.data(), b, bytes);
    device.wait();
    mumps_.control(9) = is_transposed ? 0 : 1;
    if (const Index status = mumps_.run(Job::solve); status < 0) throw error(status);
    ItemsByRank<Solved> outgoing;
    const Index first = this->rows().first();
    for (Index at = 0; at < mumps_.own_info(23); ++at) {
      const Index row = solved_rows_[at] - 1;
      if (row >= first && row - first < this->local_rows()) {
        own_[row - first] = solved_[at];
      } else {
        outgoing[this->rows().owner(row)].push_back({row, solved_[at]});
      }
    }
    for (const auto& [rank, items] : comm().sparse_alltoall(outgoing)) {
      for (const auto& [row, value] : items) own_[row - first] = value;
    }
    device.copy(x, own_.data(), bytes);
    device.wait();
  }

 private:
  using Number = std::remove_pointer_t<decltype(MumpsLibrary<T>::Instance::a)>;

  struct Solved {
    Index row;
    T value;
  };

  const Communicator& comm() const { return this->device().comm(); }
  int node_size() const { return this->rows().block_size(); }

  SharedError error(Index status) const {
    const bool is_memory = status == -5 || status == -7 || status == -13;
    return SharedError(fmt::format("{}MUMPS failed with INFOG(1) = {} and INFOG(2) = {}",
                                   is_memory ? "out of host memory: " : "", status, mumps_.global_info(2)),
                       is_memory ? Error::Kind::out_of_memory : Error::Kind::system);
  }

  // Of a symmetric matrix, only the lower triangle. MUMPS counts from 1.
  void list_entries(const Matrix<T>& A) {
    const auto add = [&](Index row, Index column, Offset place) {
      if (is_symmetric_ && column > row) return;
      rows_.push_back(MUMPS_INT(row + 1)), columns_.push_back(MUMPS_INT(column + 1)), places_.push_back(place);
    };
    const HostPattern local = downloaded(A.pattern().local);
    const Index first = A.rows().first();
    for (Local i = 0; i < local.rows(); ++i) {
      for (Offset k = local.offsets[i]; k < local.offsets[i + 1]; ++k) add(first + i, first + local.columns[k], k);
    }
    for (Offset k = A.local().entries; const Entry<T>& entry : A.remote_entries()) add(entry.row, entry.column, k++);

    // MUMPS wants no null pointer, even from a rank that has nothing.
    values_.resize(places_.size() + 1), own_.resize(local.rows() + 1), own_rows_.resize(local.rows() + 1);
    rows_.reserve(1), columns_.reserve(1);
    std::iota(own_rows_.begin(), own_rows_.end(), MUMPS_INT(first + 1));
    mumps_.n = MUMPS_INT(A.rows().size());
    mumps_.nnz_loc = std::ssize(places_), mumps_.irn_loc = rows_.data(), mumps_.jcn_loc = columns_.data();
    mumps_.a_loc = reinterpret_cast<Number*>(values_.data());
    mumps_.nrhs = 1, mumps_.nloc_rhs = local.rows(), mumps_.lrhs_loc = local.rows() + 1;
    mumps_.irhs_loc = own_rows_.data(), mumps_.rhs_loc = reinterpret_cast<Number*>(own_.data());
  }

  // The edges between nodes, which are the blocks of rows. A solid's graph is thus nine times smaller.
  std::vector<Edge> own_edges() const {
    std::vector<Edge> edges;
    const int size = node_size();
    for (std::size_t k = 0; k < rows_.size();) {
      const auto before = std::ssize(edges);
      const int node = int(rows_[k] - 1) / size;
      for (; k < rows_.size() && (rows_[k] - 1) / size == node; ++k)
        edges.push_back({node, int(columns_[k] - 1) / size});
      std::sort(edges.begin() + before, edges.end());
      edges.erase(std::unique(edges.begin() + before, edges.end()), edges.end());
    }
    return edges;
  }

  // Each row's position in the order of elimination, on rank 0.
  std::vector<MUMPS_INT> positions() const {
    ItemsByRank<Edge> edges;
    comm().share_errors([&] { edges[0] = own_edges(); });
    if (comm().size() > 1) edges = comm().sparse_alltoall(edges);
    std::vector<MUMPS_INT> result;
    comm().share_errors([&] {
      if (comm().rank() != 0) return;
      const HostPattern graph = pattern_of(std::exchange(edges, {}));
      for (const Local position : inverse(best_order(graph))) {
        for (int row = 1; row <= node_size(); ++row) result.push_back(position * node_size() + row);
      }
    });
    return result;
  }

  // Nested dissection saves about half the work, but takes longer to find than that where minimum degree leaves little.
  // Long rows mean a solid or high-order elements, which leave much.
  Order best_order(const HostPattern& A) const {
    if (request_.ordering) return order_of(A, *request_.ordering);
    const Index entries = std::ssize(A.columns) * (is_symmetric_ ? 2 : 1);
    if (entries * node_size() > 30 * Index{A.rows()}) return order_of(A, Ordering::nd);
    Order order = order_of(A, Ordering::amd);
    const double per_block = std::pow(node_size(), 3) * (is_complex<T> ? 4 : 1);
    const double work = predicted_work(permuted(A, order, order)).multiplications * per_block;
    const double saved = work / (is_symmetric_ ? 4 : 2) / multiplications_a_second(DirectLibrary::mumps);
    return saved < seconds_to_dissect(A.rows(), entries) ? order : order_of(A, Ordering::nd);
  }

  HostPattern pattern_of(const ItemsByRank<Edge>& edges) const {
    HostPattern pattern{std::vector<Offset>(mumps_.n / node_size() + 1)};
    for (const auto& [rank, some] : edges) {
      for (const auto [row, column] : some) ++pattern.offsets[row];
    }
    std::partial_sum(pattern.offsets.begin(), pattern.offsets.end(), pattern.offsets.begin());
    pattern.columns.resize(pattern.offsets.back());
    for (const auto& [rank, some] : edges) {
      for (const auto [row, column] : some) pattern.columns[--pattern.offsets[row]] = column;
    }
    for (Local i = 0; i < pattern.rows(); ++i)
      std::sort(&pattern.columns[pattern.offsets[i]], pattern.columns.data() + pattern.offsets[i + 1]);
    return pattern;
  }

  // Distributions build MUMPS without METIS, whose order has the least fill. Failing that, MUMPS picks one of its own.
  void analyse() {
    Progress::stage("Ordering the matrix for MUMPS");
    const bool fits = comm().allreduce(std::ssize(places_)) <= most_entries_for_a_cut;
    const bool is_given = fits && (request_.ordering.value_or(Ordering::nd) != Ordering::nd || can_partition_graphs());
    std::vector<MUMPS_INT> given = is_given ? positions() : std::vector<MUMPS_INT>();
    mumps_.control(7) = is_given ? 1 : 7;
    mumps_.perm_in = given.data();
    comm().share_errors(Progress::check);
    const Index status = mumps_.run(Job::analyse);
    mumps_.perm_in = nullptr;
    if (status < 0) throw error(status);
    if (mumps_.global_count(20) > request_.most_entries)
      throw FailedSetUp({Failure::Cause::too_much_fill, {.limit = request_.most_entries}});
  }

  // The ranks of a machine share its memory.
  void require_room(Index own_bytes) const {
    const Index needed = comm().node()->allreduce(own_bytes - bytes_);
    comm().share_errors([&] {
      Progress::check();
      if (const Index free = Index(host_free_bytes()); needed > free)
        throw FailedSetUp({Failure::Cause::factors_too_large, {.limit = free, .needed = needed}, "host"});
    });
  }

  // Pivots that must be delayed make the factors outgrow the analysis's estimate, so the margin is raised until they
  // fit.
  void factor(const Matrix<T>& A) {
    comm().share_errors([&] {
      const std::vector<T> all = A.values().download();
      for (std::size_t k = 0; k < places_.size(); ++k) values_[k] = all[places_[k]];
    });
    Progress::stage(fmt::format("Factoring by MUMPS, into {} entries", mumps_.global_count(20)));
    MUMPS_INT& margin_percent = mumps_.control(14);
    if (first_margin_ == 0) first_margin_ = margin_percent;
    for (;; margin_percent = 2 * margin_percent + 50) {
      require_room(mumps_.own_info(15) * (100 + margin_percent) / (100 + first_margin_) * megabyte);
      const Index status = mumps_.run(Job::factor);
      if (status >= 0) break;
      constexpr Index too_little_workspace[] = {-8, -9, -11, -12, -14, -15, -17, -20};
      if (std::ranges::count(too_little_workspace, status) == 0) throw error(status);
    }
    this->device().count_host_bytes(mumps_.own_info(22) * megabyte - bytes_);
    bytes_ = mumps_.own_info(22) * megabyte;
    if (mumps_.global_info(28) > 0 && request_.shift == 0) {
      const Index row = comm().broadcast(comm().rank() == 0 ? mumps_.pivnul_list[0] - 1 : 0, 0);
      throw failure_in_row(A, Failure::Cause::singular_pivot, row);
    }
    comm().share_errors([&] { solved_.resize(mumps_.own_info(23) + 1), solved_rows_.resize(solved_.size()); });
    mumps_.lsol_loc = MUMPS_INT(solved_.size()), mumps_.isol_loc = solved_rows_.data();
    mumps_.sol_loc = reinterpret_cast<Number*>(solved_.data());
  }

  static constexpr Index megabyte = 1000000;

  DirectRequest request_;
  bool is_symmetric_;
  std::vector<MUMPS_INT> rows_, columns_, own_rows_, solved_rows_;
  std::vector<Offset> places_;  // Of the listed entries, among the matrix's values.
  std::vector<T> values_, solved_;
  mutable std::vector<T> own_;
  mutable MumpsInstance<T> mumps_{this->device(), is_symmetric_};
  Index first_margin_ = 0, bytes_ = 0;
};

}  // namespace

template <class T>
std::string why_no_mumps() {
  return MumpsLibrary<T>::get().fault();
}

template <class T>
std::shared_ptr<Preconditioner<T>> mumps_solver(const Matrix<T>& A, const DirectRequest& request) {
  return std::make_shared<Mumps<T>>(A, request);
}
#else
namespace krait::detail {

template <class T>
std::string why_no_mumps() {
  return "this Krait was built without MUMPS";
}

template <class T>
std::shared_ptr<Preconditioner<T>> mumps_solver(const Matrix<T>& /*A*/, const DirectRequest& /*request*/) {
  throw Error(why_no_mumps<T>());
}
#endif

KRAIT_INSTANTIATE_FUNCTION(why_no_mumps)
KRAIT_INSTANTIATE_FUNCTION(mumps_solver)

}  // namespace krait::detail
