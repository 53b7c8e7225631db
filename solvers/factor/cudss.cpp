// NVIDIA's direct solver cuDSS, on the GPU of rank 0, to which the matrix and each right-hand side are moved.
//
// cuDSS pivots within supernodes only, and replaces the pivots that stay too small. So each factorisation is probed
// with one solve, which shows whether solves need iterative refinement, or the matrix is singular.
#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "core/progress.hpp"
#include "linalg/matrix/input.hpp"
#include "linalg/partition/moved.hpp"
#include "solvers/factor/cudss_library.hpp"
#include "solvers/factor/direct.hpp"
#include "solvers/factor/options.hpp"

namespace krait::detail {
namespace cudss {
namespace {

const Library& api() { return Library::get(); }

void check(Status status) {
  if (status == Status::success) return;
  Progress::check();
  if (status == Status::no_memory) throw Error("out of GPU memory, in cuDSS", Error::Kind::out_of_memory);
  throw Error(fmt::format("cuDSS failed with status {}", static_cast<int>(status)), Error::Kind::system);
}

// cuDSS's objects for one square CSR matrix and one pair of vectors, whose arrays must stay in place.
class Session {
 public:
  struct Arrays {
    BlockView pattern;
    const void *values, *b, *x;
    Type type;
  };

  Session(Device& device, const Arrays& arrays, Symmetry symmetry) : device_(device) {
    const auto& [A, values, b, x, type] = arrays;
    device.with_gpu_current([&, &A = A, values = values, b = b, x = x, type = type] {
      handle_ = made(api().open, api().close);
      const Allocator allocator{this, allocate, free, "Krait"};
      check(api().use_allocator(handle_.get(), &allocator));
      if (device.threads() > 1) check(api().use_threads(handle_.get(), threading_layer().c_str()));
      settings_ = made(api().new_settings, api().free_settings);
      factors_ = made([&](void** out) { return api().new_factors(handle_.get(), out); },
                      [handle = handle_.get()](void* factors) { api().free_factors(handle, factors); });
      const auto dense = [&](const void* entries) {
        return made([&](void** out) { return api().new_dense(out, A.rows, 1, A.rows, entries, type, 0); },
                    api().free_matrix);
      };
      b_ = dense(b), x_ = dense(x);
      const auto new_csr = [&](void** out) {
        return api().new_csr(out, A.rows, A.rows, A.entries, A.offsets, nullptr, A.columns, values, Type::int32,
                             Type::int32, type, symmetry, symmetry == Symmetry::none ? Triangle::both : Triangle::lower,
                             0);
      };
      A_ = made(new_csr, api().free_matrix);
    });
    if (device.threads() > 1) set(Setting::threads, device.threads());
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    device_.with_gpu_current([&] { factors_.reset(), handle_.reset(); });
  }

  template <class Value>
  void set(Setting which, Value value) const {
    check(api().set(settings_.get(), which, &value, sizeof value));
  }

  template <class Value>
  Value ask(Datum which) const {
    Value value{};
    std::size_t written = 0;
    device_.with_gpu_current(
        [&] { check(api().ask(handle_.get(), factors_.get(), which, &value, sizeof value, &written)); });
    return value;
  }

  // cuDSS keeps the address of the flag that interrupts it.
  void run(Phase phase) const {
    static const std::atomic<int> never = 0;
    const std::atomic<int>* alarm = phase != Phase::solve && Progress::alarm() ? Progress::alarm() : &never;
    device_.with_gpu_current([&] {
      check(api().use_stream(handle_.get(), device_.stream()));
      check(api().tell(handle_.get(), factors_.get(), Datum::interrupt, alarm, sizeof(int)));
      const Status status =
          api().run(handle_.get(), phase, settings_.get(), factors_.get(), A_.get(), x_.get(), b_.get());
      check(api().tell(handle_.get(), factors_.get(), Datum::interrupt, &never, sizeof(int)));
      check(status);
    });
  }

 private:
  template <class Make, class Free>
  static std::shared_ptr<void> made(const Make& make, Free destroy) {
    void* object = nullptr;
    check(make(&object));
    return {object, destroy};
  }

  // It lies beside the library.
  static std::string threading_layer() {
    Dl_info found{};
    dladdr(reinterpret_cast<void*>(api().open), &found);
    return std::filesystem::path(found.dli_fname).replace_filename("libcudss_mtlayer_gomp.so.1");
  }

  static int allocate(void* user, void** block, std::size_t bytes, void* /*stream*/) try {
    auto& session = *static_cast<Session*>(user);
    Buffer<std::byte> buffer(session.device_, bytes, "cuDSS");
    *block = buffer.data();
    session.blocks_[*block] = std::move(buffer);
    return 0;
  } catch (const std::exception&) {
    return 1;
  }

  static int free(void* user, void* block, std::size_t /*bytes*/, void* /*stream*/) {
    static_cast<Session*>(user)->blocks_.erase(block);
    return 0;
  }

  Device& device_;
  std::map<void*, Buffer<std::byte>> blocks_;
  std::shared_ptr<void> handle_, settings_, factors_, A_, b_, x_;
};

template <class T>
Symmetry symmetry_of(const Matrix<T>& A) {
  return A.properties().symmetric ? Symmetry::plain : A.properties().hermitian ? Symmetry::hermitian : Symmetry::none;
}

template <class T>
class Solver final : public DirectSolver<T> {
 public:
  // Collective.
  Solver(const Matrix<T>& A, const DirectRequest& request)
      : DirectSolver<T>(A), request_(request), matches_(A.properties().zero_diagonals > 0) {
    Device& device = A.device();
    // A matching moves entries off the diagonal, so that a saddle point has pivots within its supernodes.
    symmetry_ = matches_ ? Symmetry::none : symmetry_of(A);
    if (device.comm().size() > 1) {
      std::vector<Index> rows(device.comm().rank() == 0 ? A.rows().size() : 0);
      std::iota(rows.begin(), rows.end(), 0);
      move_.emplace(A.rows(), std::move(rows));
    }
    take_values(A);
    Progress::stage("Ordering the matrix for cuDSS");
    device.comm().share_errors([&] {
      if (device.comm().rank() == 0) analyse();
    });
    entries_ = device.comm().broadcast(entries_, 0);
    factor(A);
  }

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& A = *as_matrix(source);
    require_finite(A);
    if (symmetry_ != Symmetry::none && symmetry_ != symmetry_of(A)) return false;
    if (!matches_ && A.properties().zero_diagonals > 0) return false;
    take_values(A);
    return factor(A, true);
  }

  OperatorTraits own_traits() const override { return {.keeps_definiteness = true, .needs_host = true}; }

  std::string describe() const override {
    return fmt::format("{} entries in the factors, {}; factored and solved on the GPU{}, by cuDSS", entries_,
                       symmetry_ == Symmetry::none ? "L U" : "L D L^H",
                       move_ ? " of rank 0, which gathers the matrix" : "");
  }

  void solve(const T* b, T* x, bool is_transposed) const override {
    Device& device = this->device();
    move_ ? move_->there().apply(b, b_.data()) : device.copy(b_.data(), b, b_.bytes());
    if (session_) {
      session_->set(Setting::solve_mode, is_transposed && symmetry_ != Symmetry::plain ? 1 : 0);
      session_->run(Phase::solve);
    }
    move_ ? move_->back().apply(x_.data(), x) : device.copy(x, x_.data(), x_.bytes());
  }

 private:
  // Refinement reads the matrix, which the user may change while the factors are reused. So this keeps a copy.
  void take_values(const Matrix<T>& A) {
    Device& device = A.device();
    Entries<T> whole{move_ ? nullptr : whole_.pattern ? whole_.pattern : lasting_pattern(A)};
    if (move_) whole = right_(left_(move_->there().entries(), A.entries()), move_->back().entries());
    const Buffer<T>& values = move_ ? whole.values : A.values();
    if (!whole_.pattern) {
      whole_ = {whole.pattern, make_buffer<T>(device, values.size(), "cuDSS")};
      for (Buffer<T>* vector : {&b_, &x_}) *vector = make_buffer<T>(device, whole.pattern->local.rows, "cuDSS");
    }
    device.copy(whole_.values.data(), values.data(), values.bytes());
  }

  void analyse() {
    Device& device = this->device();
    const Session& session = session_.emplace(
        device, Session::Arrays{whole_.pattern->local.view(), whole_.values.data(), b_.data(), x_.data(), type_of<T>},
        symmetry_);
    if (matches_) session.set(Setting::matching, best_matching);
    session.run(Phase::order);
    session.run(Phase::count);
    entries_ = session.ask<std::int64_t>(Datum::entries);
    if (entries_ > request_.most_entries)
      throw FailedSetUp({Failure::Cause::too_much_fill, {.limit = request_.most_entries}});
    const Index peak = session.ask<std::array<std::int64_t, 16>>(Datum::memory)[1], free = Index(device.free_bytes());
    if (peak > free) throw FailedSetUp({Failure::Cause::factors_too_large, {.limit = free, .needed = peak}, "GPU"});
  }

  // With a matching that was made for other values, a failed probe asks for a new analysis by returning false.
  bool factor(const Matrix<T>& A, bool is_update = false) {
    const Communicator& comm = A.device().comm();
    Progress::stage(fmt::format("Factoring by cuDSS, into {} entries", entries_));
    const double unit = matches_ ? 1 : A.couplings().least_diagonal.value;
    Index replaced = 0;
    comm.share_errors([&] {
      if (!session_) return;
      session_->set(Setting::least_pivot, unit * std::max<double>(request_.shift, 100 * epsilon<T>));
      session_->set(Setting::refinement_steps, 0);
      session_->run(Phase::factor);
      replaced = session_->ask<int>(Datum::replaced_pivots);
    });
    replaced = comm.broadcast(replaced, 0);
    const double residual = residual_of_probe(A);
    if (residual < std::pow(epsilon<T>, 0.7) || (request_.shift > 0 && is_finite(residual))) return true;
    if (session_) session_->set(Setting::refinement_steps, replaced > 0 ? 4 : 2);
    if (is_finite(residual) && (replaced == 0 || residual_of_probe(A) < std::pow(epsilon<T>, 0.25))) return true;
    if (is_update && matches_) return false;
    throw FailedSetUp({Failure::Cause::singular_pivots, {.needed = std::max<Index>(replaced, 1)}});
  }

  // The largest entry of b - A x, for a b of random signs, which lies outside a singular matrix's range.
  double residual_of_probe(const Matrix<T>& A) const {
    Device& device = A.device();
    const VectorOps<T>& ops = vector_ops<T>(device);
    const auto vector = [&] { return make_buffer<T>(device, A.local_rows(), "cuDSS"); };
    const Buffer<T> b = vector(), x = vector(), r = vector();
    ops.fill(device, array_of(b), T{1});
    ops.scramble_signs(device, array_of(b), A.rows().first());
    solve(b.data(), x.data(), false);
    A.source_matrix()->prepare();
    A.apply(x.data(), r.data());
    ops.add_to(device, array_of(r), T{-1}, b.data());
    return max_norm(device, {array_of(r)});
  }

  DirectRequest request_;
  bool matches_;
  Symmetry symmetry_;
  std::optional<Move<T>> move_;
  CachedSpgemm<T> left_, right_;
  Entries<T> whole_;
  Buffer<T> b_, x_;
  std::optional<Session> session_;
  Index entries_ = 0;
};

}  // namespace
}  // namespace cudss

std::string why_no_cudss() { return cudss::api().fault(); }

template <class T>
std::shared_ptr<Preconditioner<T>> cudss_solver(const Matrix<T>& A, const DirectRequest& request) {
  return std::make_shared<cudss::Solver<T>>(A, request);
}

KRAIT_INSTANTIATE_FUNCTION(cudss_solver)

}  // namespace krait::detail
