#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/option_table.hpp"
#include "exec/backends.hpp"
#include "exec/terms.hpp"
#include "kernels/structure.hpp"
#include "linalg/assembly.hpp"
#include "linalg/halo.hpp"
#include "linalg/linear_map.hpp"

namespace krait::detail {

template <class T>
class Matrix;

// A matrix made ready for products: its private copy, and room for its halo.
template <class T>
class Product {
 public:
  virtual ~Product() = default;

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

// A back end's kernels on one rank's part of a matrix. None is collective.
template <class T>
class MatrixOps {
 public:
  using R = Real<T>;

  virtual ~MatrixOps() = default;

  virtual Structure survey(const Matrix<T>& A) const = 0;
  virtual std::unique_ptr<Product<T>> make_product(const Matrix<T>& A, Format format) const = 0;

  // These two see the diagonal of the local block only, which is all of it if the layouts are equal.
  virtual void diagonal(const Matrix<T>& A, T* diagonal) const = 0;
  virtual RowCensus census(const Matrix<T>& A) const = 0;

  virtual Largest<R> largest_row_sum(const Matrix<T>& A) const = 0;

  // For equal layouts. The largest magnitude off the diagonal in each row; and whether an entry of the local block
  // differs from its mirror image by more than rounding at that scale.
  virtual void row_scales(const Matrix<T>& A, R* scales) const = 0;
  virtual bool has_local_asymmetry(const Matrix<T>& A, Symmetry kind, const R* scales) const = 0;
};

// What a CsrMatrix refers to.
template <class T>
class Matrix final : public LinearMap<T> {
 public:
  // Collective.
  Matrix(const Layout& rows, const Layout& columns, Assembled<T> assembled);

  const Blocks<T>& blocks() const { return blocks_; }
  const Halo& halo() const { return halo_; }
  Index nonzeros() const { return nonzeros_; }
  const MatrixOps<T>& ops() const { return table<MatrixOps<T>>(this->device().backend()); }

  // Of the local block; found on first use. Not collective.
  const Structure& structure() const;

  // Collective on first use.
  const MatrixProperties& properties() const;

  // After prepare().
  const Product<T>& product() const { return *product_; }

  // A host copy of the remote block, with global indices, sorted by row and column.
  std::vector<Entry<T>> remote_entries() const;

  void drop_caches();

  std::string type() const override { return "csr"; }
  std::string describe() const override;
  void prepare() override;

  void apply(const T* x, T* y) const override { product_->multiply(x, y); }

 private:
  Blocks<T> blocks_;
  Halo halo_;
  Index nonzeros_;
  mutable std::optional<Structure> structure_;
  mutable std::optional<MatrixProperties> properties_;
  std::unique_ptr<Product<T>> product_;
};

// Null if the map is no matrix.
template <class T>
const Matrix<T>* as_matrix(const LinearMap<T>& map) {
  return dynamic_cast<const Matrix<T>*>(&map);
}

OptionTable matrix_options();

}  // namespace krait::detail
