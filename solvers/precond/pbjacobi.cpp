// Point-block Jacobi: the inverse of each node's dense block on the diagonal.
#include "exec/event_log.hpp"
#include "executor.hpp"
#include "solvers/factor/options.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// A row-major block, inverted in place by Gauss-Jordan elimination with partial pivoting.
template <class T>
struct Block {
  T* values;
  int* exchanged;  // The pivot row of each step.
  int size;

  KRAIT_INLINE T& at(int i, int j) const { return values[std::size_t(i) * size + j]; }

  KRAIT_INLINE static void exchange(T& a, T& b) {
    const T kept = a;
    a = b, b = kept;
  }

  // Returns the row of a zero pivot, or the size.
  KRAIT_INLINE int invert() const {
    for (int k = 0; k < size; ++k) {
      int best = k;
      for (int i = k + 1; i < size; ++i) best = abs(at(i, k)) > abs(at(best, k)) ? i : best;
      if (at(best, k) == T{}) return k;
      exchanged[k] = best;
      for (int j = 0; j < size; ++j) exchange(at(k, j), at(best, j));
      const T pivot = at(k, k);
      at(k, k) = 1;
      for (int j = 0; j < size; ++j) at(k, j) = at(k, j) / pivot;
      for (int i = 0; i < size; ++i) {
        if (i == k) continue;
        const T multiplier = at(i, k);
        at(i, k) = 0;
        for (int j = 0; j < size; ++j) at(i, j) -= multiplier * at(k, j);
      }
    }
    for (int k = size - 1; k >= 0; --k) {
      for (int i = 0; i < size; ++i) exchange(at(i, k), at(i, exchanged[k]));
    }
    return size;
  }
};

template <class T>
class PointBlockJacobi final : public Preconditioner<T> {
 public:
  explicit PointBlockJacobi(const PreconditionerRequest<T>& request)
      : Preconditioner<T>(request.matrix("pbjacobi")),
        size_(request.A.rows().block_size()),
        inverses_(request.A.device(), std::size_t(request.A.local_rows()) * size_, "point-block Jacobi"),
        exchanged_(request.A.device(), request.A.local_rows(), "point-block Jacobi") {}

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& A = *as_matrix(source);
    const Local row = invert_blocks(A.local());
    A.device().comm().share_errors([&] {
      if (row >= A.local_rows()) return;
      throw FailedSetUp({Failure::Cause::singular_block, {.row = A.users_row(A.rows().first() + row)}});
    });
    return true;
  }

  // Returns the first row with a zero pivot.
  Local invert_blocks(const CsrView<T>& A) const {
    T* inverses = inverses_.data();
    int* exchanged = exchanged_.data();
    const int size = size_;
    Executor& exec = executor(this->device());
    const auto first_bad = exec.reduce<Smallest<Local>>(
        A.rows / size, KRAIT_LAMBDA(Local node) {
          const Local first = node * size;
          const Block<T> block{inverses + std::size_t(first) * size, exchanged + first, size};
          for (int i = 0; i < size; ++i) {
            for (int j = 0; j < size; ++j) block.at(i, j) = A.at(first + i, first + j);
          }
          const int bad = block.invert();
          return Smallest<Local>{bad < size ? first + bad : A.rows};
        });
    return first_bad.value;
  }

  void apply(const T* x, T* y) const override {
    const T* inverses = inverses_.data();
    const int size = size_;
    note_bytes(this->device(), passes<T>(2 + size, this->local_rows()));
    executor(this->device())
        .for_each(
            this->local_rows(), KRAIT_LAMBDA(Local i) {
              T sum{};
              for (int j = 0; j < size; ++j) sum += inverses[std::size_t(i) * size + j] * x[i - i % size + j];
              y[i] = sum;
            });
  }

  std::string describe() const override { return "blocks of " + std::to_string(size_); }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }

 private:
  int size_;
  Buffer<T> inverses_;
  Buffer<int> exchanged_;
};

}  // namespace

template <class T>
PreconditionerType<T> pbjacobi() {
  return {.name = "pbjacobi", .make = make_and_update<PointBlockJacobi<T>, T>, .takes_single_precision = true};
}

KRAIT_INSTANTIATE_FUNCTION(pbjacobi)

}  // namespace krait::detail::KRAIT_BACKEND
