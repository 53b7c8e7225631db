#pragma once

#include <functional>
#include <krait/csr_matrix.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/option_table.hpp"
#include "exec/backends.hpp"
#include "exec/terms.hpp"
#include "kernels/structure.hpp"
#include "linalg/assembly/pattern.hpp"
#include "linalg/assembly/spgemm_plan.hpp"
#include "linalg/assembly/stash.hpp"
#include "linalg/matrix/couplings.hpp"
#include "linalg/operator/linear_operator.hpp"

namespace krait::detail {

template <class T>
class Matrix;
template <class T>
struct Entries;

// A matrix's SpMV, with any private copy in another storage format.
template <class T>
class Spmv {
 public:
  virtual ~Spmv() = default;

  // Takes the matrix's new values. Returns false if the format cannot hold them.
  virtual bool refresh() = 0;

  // Whether the format relies on the local block being exactly Hermitian.
  virtual bool is_mirrored() const = 0;

  // Both are collective.
  virtual void multiply(const T* x, T* y) const = 0;
  virtual void multiply_from_csr(const T* x, T* y) const = 0;

  virtual std::string format() const = 0;

  // The bytes of the matrix that a product reads.
  virtual std::size_t bytes() const = 0;
};

enum class Symmetry { plain, hermitian };

// What one pass over a rank's rows finds.
struct RowCensus {
  Smallest<Index> shortest;
  Largest<Index> longest;
  Index positive_diagonals = 0;
  Index nonzero_diagonals = 0;

  KRAIT_INLINE void operator+=(const RowCensus& other) {
    shortest += other.shortest;
    longest += other.longest;
    positive_diagonals += other.positive_diagonals;
    nonzero_diagonals += other.nonzero_diagonals;
  }
};

// A back end's kernels on one rank's part of a matrix. Only the last two are collective.
template <class T>
class MatrixOps {
 public:
  using R = Real<T>;

  virtual ~MatrixOps() = default;

  virtual bool is_exactly_hermitian(const Matrix<T>& A) const = 0;  // Of the local block.
  virtual std::unique_ptr<Spmv<T>> make_spmv(const Matrix<T>& A, Format format) const = 0;

  virtual void diagonal(const Matrix<T>& A, T* diagonal) const = 0;
  virtual RowCensus census(const Matrix<T>& A) const = 0;

  virtual Couplings couplings(const Matrix<T>& A, bool is_hermitian) const = 0;

  // The largest sum of a row's magnitudes; and the largest sum of its off-diagonal magnitudes divided by its diagonal.
  virtual Largest<R> largest_row_sum(const Matrix<T>& A) const = 0;
  virtual Largest<R> largest_coupling_sum(const Matrix<T>& A) const = 0;

  // For equal layouts. The largest magnitude off the diagonal in each row; and whether an entry of the local block
  // differs from its mirror image by more than rounding at that scale.
  virtual void row_scales(const Matrix<T>& A, R* scales) const = 0;
  virtual bool has_local_asymmetry(const Matrix<T>& A, Symmetry kind, const R* scales) const = 0;

  // Returns A B. Pass the previous result's pattern as `planned` to reuse `plan`, or null to make a new plan.
  virtual Entries<T> spgemm(const Entries<T>& A, const Entries<T>& B, SpgemmPlan& plan,
                            std::shared_ptr<const Pattern> planned) const = 0;
  virtual Entries<T> adjoint(const Entries<T>& A) const = 0;
};

template <class T>
struct Entries {
  std::shared_ptr<const Pattern> pattern;
  Buffer<T> values = {};

  MatrixView<T> view() const { return {pattern->view(), values.data()}; }
};

// The COO pattern or CSR arrays in whose order a matrix takes new values.
template <class T>
struct ValueSource {
  struct Borrowed {
    std::span<const T> values;
    MemorySpace space;
    std::optional<std::uint64_t> checksum = {};  // None for constant arrays.
  };

  AssemblyMap plan;
  Buffer<std::byte> upload = {};  // Of host values, on a GPU.
  std::optional<Borrowed> borrowed = {};
  std::optional<std::size_t> in_diagonal_block = {};  // Of split CSR arrays: how many of the values.
};

// The implementation of CsrMatrix: its entries, and what is derived from them. Only the analyses and the overrides are
// collective, but all ranks must make the same changes.
template <class T>
class Matrix final : public LinearOperator<T> {
 public:
  using LinearOperator<T>::LinearOperator;

  bool is_assembled() const { return entries_.pattern != nullptr; }
  const MatrixOps<T>& ops() const { return table<MatrixOps<T>>(this->device().backend()); }

  // These throw unless it is assembled.
  const Entries<T>& entries() const;
  const Pattern& pattern() const { return *entries().pattern; }
  const Buffer<T>& values() const { return entries().values; }
  const Exchange& halo() const { return pattern().halo; }
  MatrixView<T> view() const { return entries().view(); }
  CsrView<T> local() const { return {pattern().local.view(), values().data()}; }
  CsrView<T> remote() const { return {pattern().remote.view(), values().data() + pattern().local.columns.size()}; }

  // A host copy of the remote block, with global indices, sorted by row and column.
  std::vector<Entry<T>> remote_entries() const;

  // The same for all of this rank's entries, with those of the local block last.
  std::vector<Entry<T>> own_entries() const;

  // Both throw while a solve uses the matrix. require_writable() also throws if its values are borrowed.
  void require_idle(std::string_view call) const;
  void require_writable(std::string_view call) const;

  // Replaces the entries, and drops everything derived from them.
  void replace(Entries<T> entries, std::optional<ValueSource<T>> source = {});

  // Like replace(), but copies the values in place if the pattern is the same.
  void update(Entries<T> entries);

  // Call it after writing to values().
  void values_changed();

  // Overrides -mat_spmv_format, for internal matrices.
  void use_format(Format format) { format_ = format; }

  // For error messages about a submatrix: translates one of this rank's rows to the user's numbering.
  Index users_row(Index row) const { return users_row_ && owns(row) ? users_row_(row - this->rows().first()) : row; }
  void set_users_rows(std::function<Index(Index local_row)> users_row) { users_row_ = std::move(users_row); }
  bool owns(Index row) const { return row >= this->rows().first() && row - this->rows().first() < this->local_rows(); }

  bool is_borrowed() const { return source_ && source_->borrowed; }
  bool borrows_constants() const { return is_borrowed() && !source_->borrowed->checksum; }
  std::optional<ValueSource<T>>& source() { return source_; }
  std::unique_ptr<Stash<T>>& stash() { return stash_; }  // Null unless blocks wait for assembly.

  // The rest is derived on first use.

  const MatrixProperties& properties() const;
  const Couplings& couplings() const;
  bool has_exactly_hermitian_block() const;

  // A number for each row, kept so that analysing new values allocates nothing.
  Buffer<Real<T>>& row_scratch() const { return row_scratch_; }

  // After prepare().
  const Spmv<T>& spmv() const { return *spmv_; }

  struct Transposed {
    std::shared_ptr<Matrix> matrix;
    Stamp of_values = 0;
  };
  Transposed& transposed() { return transposed_; }
  std::shared_ptr<void>& gathered() { return gathered_; }  // See linalg/gather.

  void drop_caches();

  // Not collective. Throws if it is not assembled on this rank.
  void require_assembled(std::string_view call) const;

  // Collective. Looks for changes that the user has made to borrowed values without saying so.
  void notice_changes();

  // Collective. Calls notice_changes() when a solve's callbacks first use the matrix, which the solve did not know of.
  void notice_changes_once_a_solve();

  // Rises with any change of the values.
  Stamp values_version() const { return values_version_; }

  std::string type() const override { return "csr"; }
  std::string describe() const override;
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }
  Matrix* source_matrix() const override { return const_cast<Matrix*>(this); }
  bool looks_positive_definite() const override;
  void prepare() override;
  void apply(const T* x, T* y) const override { spmv_->multiply(x, y); }

 private:
  Entries<T> entries_;
  Stamp values_version_ = 0, noticed_at_ = 0;
  std::optional<ValueSource<T>> source_;
  std::unique_ptr<Stash<T>> stash_;
  mutable std::optional<MatrixProperties> properties_;
  mutable std::optional<Couplings> couplings_;
  mutable Buffer<Real<T>> row_scratch_;
  std::unique_ptr<Spmv<T>> spmv_;
  std::optional<Format> format_;
  Stamp spmv_of_values_ = 0;
  Transposed transposed_;
  std::shared_ptr<void> gathered_;
  std::function<Index(Index)> users_row_;
};

// Null if the operator is no matrix.
template <class T>
const Matrix<T>* as_matrix(const LinearOperator<T>& A) {
  return dynamic_cast<const Matrix<T>*>(&A);
}

// Collective. Whether it is Hermitian, and its diagonal has one sign.
template <class T>
bool looks_definite(const Matrix<T>& A) {
  const MatrixProperties& found = A.properties();
  return found.hermitian && found.zero_diagonals == 0 &&
         (found.positive_diagonals == 0 || found.positive_diagonals == A.rows().size());
}

// Rises with any change of the operator, in its values too.
template <class T>
Stamp last_change(const LinearOperator<T>& A) {
  return std::max(A.version(), A.source_matrix() ? A.source_matrix()->values_version() : 0);
}

template <class T>
std::shared_ptr<Matrix<T>> matrix_with(Entries<T> entries) {
  auto A = std::make_shared<Matrix<T>>(entries.pattern->rows, entries.pattern->columns);
  A->replace(std::move(entries));
  return A;
}

template <class T>
Matrix<Value<T>>& matrix_of(const CsrMatrix<T>& A) {
  return dynamic_cast<Matrix<Value<T>>&>(*operator_of(A));
}

// Collective.
template <class T>
Matrix<Value<T>>& assembled(const CsrMatrix<T>& A, std::string_view call) {
  A.context().agree([&] { matrix_of(A).require_assembled(call); });
  matrix_of(A).notice_changes_once_a_solve();
  return matrix_of(A);
}

OptionTable matrix_options();
int requested_block_size(const Context& context);

}  // namespace krait::detail
