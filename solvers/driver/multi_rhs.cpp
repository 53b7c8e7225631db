#include "solvers/driver/multi_rhs.hpp"

#include <boost/coroutine2/coroutine.hpp>
#include <boost/coroutine2/protected_fixedsize_stack.hpp>
#include <deque>
#include <numeric>

#include "linalg/spmv/multi_vector.hpp"

namespace krait::detail {
namespace {

constexpr const char* purpose = "several right-hand sides";

// With fewer columns, one multi-vector product costs more than separate products.
constexpr std::size_t fewest_columns = 4;

// Coroutines avoid threads, which would need a higher MPI thread level and more OpenMP teams.
using Coroutine = boost::coroutines2::coroutine<void>;
constexpr std::size_t stack_bytes = 8 << 20;

// Collective. Compares the memory traffic of separate products with that of a multi-vector product, which reads plain
// CSR, is not fused, and must interleave and separate its vectors. If sharing A is all that prevents the use of CUDA
// graphs, `costs_waits` also charges it for the host's synchronisations.
template <class T>
bool sharing_pays(const Matrix<T>& A, bool costs_waits) {
  constexpr double bytes_in_a_wait = 100e6, slowness = 1.5;
  const double apart = multi_width * double(A.spmv().bytes());
  const double shared = slowness * double(A.local().bytes()) + passes<T>(6 * multi_width, A.local_rows()) +
                        (costs_waits ? multi_width * bytes_in_a_wait : 0);
  return A.device().comm().allreduce(apart - shared) > 0;
}

// Suspends -log_view. Events must nest, and those of interleaved solves do not.
class Unlogged {
 public:
  explicit Unlogged(Device& device) : device_(device), log_(device.log()) { device.set_log(nullptr); }
  Unlogged(const Unlogged&) = delete;
  Unlogged& operator=(const Unlogged&) = delete;
  ~Unlogged() { device_.set_log(log_); }

 private:
  Device& device_;
  EventLog* log_;
};

// Applies a preconditioner to each column in turn, or to all at once if it is diagonal.
template <class T>
class ColumnByColumn final : public Preconditioner<T> {
 public:
  explicit ColumnByColumn(const Preconditioner<T>& M)
      : Preconditioner<T>{multi_layout(M.rows()), multi_layout(M.columns())}, M_(M) {
    const std::size_t vectors = M.diagonal_scaling() ? multi_width : 2 * multi_width;  // The factors, or r and z.
    M.device().comm().share_errors([&] { storage_ = Buffer<T>(M.device(), vectors * stride_, purpose); });
    Columns<const T> same;
    std::fill_n(same.in, multi_width, M.diagonal_scaling().value_or(DiagonalScaling<T>{}).factors);
    if (same.in[0]) ops_.interleave(M.device(), M.local_rows(), same, factors_ = storage_.data());
  }

  std::optional<DiagonalScaling<T>> diagonal_scaling() const override {
    return M_.diagonal_scaling() ? std::optional(DiagonalScaling<T>{factors_}) : std::nullopt;
  }

  void apply(const T* r, T* z) const override {
    if (M_.diagonal_scaling()) {
      const VectorOps<T>& ops = vector_ops<T>(M_.device());
      const Array<T> result{z, this->local_rows()};
      return factors_ ? ops.multiply(M_.device(), result, factors_, r) : ops.assign(M_.device(), result, r);
    }
    Columns<T> given;
    Columns<const T> results;
    for (int k = 0; k < multi_width; ++k) given.in[k] = storage_.data() + k * stride_;
    ops_.separate(M_.device(), M_.local_rows(), r, given);
    for (int k = 0; k < multi_width; ++k) {
      results.in[k] = given.in[k] + multi_width * stride_;
      precondition(M_, given.in[k], given.in[k] + multi_width * stride_);
    }
    ops_.interleave(M_.device(), M_.local_rows(), results, z);
  }

 private:
  const Preconditioner<T>& M_;
  const MultiVectorOps<T>& ops_ = multi_vector_ops<T>(M_.device());
  std::size_t stride_ = padded_stride(M_.local_rows());
  Buffer<T> storage_;
  T* factors_ = nullptr;
};

struct Running {
  int column = 0;
  Coroutine::pull_type* yields[multi_width] = {};
};

// A proxy for A or M. apply() records the coroutine's vectors and yields; serve() applies the operator to them all.
template <class T>
class Deferred final : public Preconditioner<T> {
 public:
  Deferred(LinearOperator<T>& single, std::shared_ptr<LinearOperator<T>> multi, const Running& running)
      : Preconditioner<T>(single), single_(single), multi_(std::move(multi)), running_(running) {
    this->change_hints() = single.hints();
  }

  std::vector<LinearOperator<T>*> children() const override { return {&single_}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true, .needs_host = true}; }
  bool looks_positive_definite() const override { return single_.looks_positive_definite(); }

  void apply(const T* x, T* y) const override {
    x_.in[running_.column] = x, y_.in[running_.column] = y;
    waiting_.push_back(running_.column);
    const Device::Gate open(this->device(), nullptr);
    (*running_.yields[running_.column])();
  }

  // Returns the columns that can resume.
  std::vector<int> serve(T* multi_x, T* multi_y) {
    Device& device = this->device();
    if (waiting_.size() < fewest_columns) {
      for (const int k : waiting_)
        as_matrix(single_) ? single_.apply(x_.in[k], y_.in[k]) : precondition(single_, x_.in[k], y_.in[k]);
    } else {
      multi_vector_ops<T>(device).interleave(device, this->local_rows(), x_, multi_x);
      multi_->apply(multi_x, multi_y);
      multi_vector_ops<T>(device).separate(device, this->local_rows(), multi_y, y_);
    }
    x_ = {}, y_ = {};
    return std::exchange(waiting_, {});
  }

 private:
  LinearOperator<T>& single_;
  std::shared_ptr<LinearOperator<T>> multi_;
  const Running& running_;
  mutable std::vector<int> waiting_;
  mutable Columns<const T> x_;
  mutable Columns<T> y_;
};

}  // namespace

template <class T>
std::shared_ptr<Preconditioner<T>> on_multi_vectors(const Preconditioner<T>& M) {
  auto own = M.for_multi_vectors();
  return own ? own : std::make_shared<ColumnByColumn<T>>(M);
}

template <class T>
void solve_in_lockstep(const KrylovSolver<T>& solver, std::size_t count,
                       const std::function<void(const KrylovSolver<T>& copy, std::size_t k)>& solve) {
  Device& device = solver.device();
  const Communicator& comm = device.comm();
  const Index length = Index{solver.local_rows()} * multi_width;
  const bool can_pause = krylov_type<T>(device.backend(), solver.choice().method).can_pause;
  if (count < fewest_columns || !can_pause || solver.failure() || solver.least_squares()) return;
  const Matrix<T>*matrix = as_matrix(*solver.matrix()), *source = solver.slot().source_matrix();
  const Index ghosts = std::max(matrix ? matrix->pattern().most_ghosts : 0, source ? source->pattern().most_ghosts : 0);
  if (comm.allreduce(Largest<Index>{length}).value + ghosts * multi_width > most_local_items) return;

  Running running;
  std::shared_ptr<Deferred<T>> A, M;
  Buffer<T> multi_x, multi_y;
  std::deque<KrylovSolver<T>> copies;
  std::vector<Coroutine::push_type> coroutines;
  std::size_t taken = 0;
  try {
    comm.abort_on_lone_error([&] {
      if (auto multi = solver.slot().get()->for_multi_vectors())
        M = std::make_shared<Deferred<T>>(*solver.slot().get(), multi, running);
      if (matrix && sharing_pays(*matrix, !M && !device.computes_in_host_memory()))
        A = std::make_shared<Deferred<T>>(*solver.matrix(), multi_vector_ops<T>(device).multiplier(*matrix), running);
    });
    if (!A && !M) return;
    comm.share_errors([&] {
      for (Buffer<T>* vector : {&multi_x, &multi_y}) *vector = Buffer<T>(device, length, purpose);
      for (std::size_t column = 0; column < std::min<std::size_t>(count, multi_width); ++column) {
        copies.emplace_back(solver, A ? A : solver.matrix(), M ? *M : *solver.slot().get());
        coroutines.emplace_back(boost::coroutines2::protected_fixedsize_stack(stack_bytes), [&, column](auto& yield) {
          running.yields[column] = &yield;
          while (taken < count) solve(copies[column], taken++);
        });
      }
    });
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::out_of_memory) return;
    throw;
  }

  // All ranks switch in the same order. A is served first, so that more columns are waiting for the costlier M.
  const Device::Gate open(device, nullptr);
  std::vector<int> ready(copies.size());
  std::iota(ready.begin(), ready.end(), 0);
  while (!ready.empty()) {
    for (const Unlogged unlogged(device); const int column : std::exchange(ready, {}))
      coroutines[running.column = column]();
    for (const auto& deferred : {A, M}) {
      if (deferred && ready.empty()) ready = deferred->serve(multi_x.data(), multi_y.data());
    }
  }
}

KRAIT_INSTANTIATE_FUNCTION(on_multi_vectors)
KRAIT_INSTANTIATE_FUNCTION(solve_in_lockstep)

}  // namespace krait::detail
