#pragma once

#include <initializer_list>
#include <krait/indices.hpp>
#include <krait/operator.hpp>
#include <span>
#include <string>
#include <vector>

namespace krait {

/// One rank's rows. Its row i has the entries from offsets[i] up to offsets[i + 1]. Columns are global; within a row
/// they may come in any order, and repeats are summed.
template <class T>
struct CsrArrays {
  IndexSpan offsets;
  IndexSpan columns;
  std::span<const T> values;
  MemorySpace space = MemorySpace::host;
  int index_base = 0;  ///< What offsets and columns count from: 0 or 1.
};

/// One rank's rows in two blocks, as PETSc's MPIAIJ holds them. Here the blocks' columns are not global. Rows whose
/// global columns do not rise take much longer. A rank without ghosts may leave the last two empty.
template <class T>
struct SplitCsrArrays {
  CsrArrays<T> diagonal;           ///< The rank's own columns, less column_layout().first().
  CsrArrays<T> off_diagonal = {};  ///< Its columns are positions in `ghosts`.
  IndexSpan ghosts = {};           ///< Global columns, in host memory, with the index base of `off_diagonal`.
};

/// The order of the values within a block.
enum class BlockOrder { row_major, column_major };

/// One rank's block rows in block CSR, with square blocks of the layouts' block size. Offsets and columns count blocks,
/// by the rules of CsrArrays.
template <class T>
struct BsrArrays {
  IndexSpan offsets;
  IndexSpan columns;
  std::span<const T> values;  ///< Block after block.
  MemorySpace space = MemorySpace::host;
  int index_base = 0;  ///< 0 or 1.
  BlockOrder order = BlockOrder::row_major;
};

/// Entries by global row and column, of any rank's rows and in any order. Repeats are summed, and an entry with an
/// index below the base is ignored.
struct CooPattern {
  IndexSpan rows;
  IndexSpan columns;
  MemorySpace space = MemorySpace::host;
  int index_base = 0;  ///< 0 or 1.
};

/// Rows that were read back, with global columns that rise within each, counted from 0.
template <class T>
struct HostRows {
  std::vector<Index> offsets;
  std::vector<Index> columns;
  std::vector<T> values;
};

/// Unknowns of one kind, such as the velocities, for -pc_type fieldsplit.
struct Field {
  std::string name;    ///< Letters and digits. The field's solver takes its options under -fieldsplit_NAME_.
  IndexSpan rows;      ///< Global indices of rows that this rank owns.
  int block_size = 1;  ///< The unknowns of one node within the field.
};

/// The largest column sum of magnitudes, the root of the sum of their squares, and their largest row sum.
enum class MatrixNorm { one, frobenius, infinity };

/// Facts about a whole matrix, the same on every rank.
struct MatrixProperties {
  /// Whether A equals its transpose, and its conjugate transpose, up to rounding in its assembly.
  bool symmetric = false;
  bool hermitian = false;
  Index positive_diagonals = 0;  ///< By their real parts.
  Index zero_diagonals = 0;      ///< Stored as zero, or not stored.
  Index shortest_row = 0;        ///< In stored entries.
  Index longest_row = 0;
};

/// A sparse matrix in the back end's memory, distributed by rows. Copies refer to the same matrix; clone() makes
/// another. A rank holds at most 2^31 - 1024 entries.
///
/// Products read a private copy in a format chosen from the matrix's structure. It follows every change, and so does a
/// Solver. All is collective unless it says otherwise. A call throws for an index out of range, for arrays whose sizes
/// disagree, and if it needs entries before there are any; it then leaves the matrix as it was.
template <class T>
class CsrMatrix : public Operator<T> {
 public:
  /// A matrix that is yet to be assembled, in any of the three ways below.
  CsrMatrix(const Layout& rows, const Layout& columns);
  explicit CsrMatrix(const Layout& layout) : CsrMatrix(layout, layout) {}

  /// The same, followed by set_csr().
  CsrMatrix(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays);
  CsrMatrix(const Layout& layout, const CsrArrays<T>& arrays) : CsrMatrix(layout, layout, arrays) {}

  /// With the entries, null spaces, fields and other hints, but not the order of a COO pattern or of CSR or BSR arrays.
  CsrMatrix clone() const;

  // By dense blocks.

  /// Not collective. Notes a row-major block for assemble(), which also reports any fault in it. The indices are
  /// global, the rows may be any rank's, and negative indices are ignored. set and add cannot share an assembly.
  void set(IndexSpan rows, IndexSpan columns, std::span<const T> block);
  void add(IndexSpan rows, IndexSpan columns, std::span<const T> block);
  void set(IndexSpan rows, IndexSpan columns, std::initializer_list<T> block) { set(rows, columns, std::span(block)); }
  void add(IndexSpan rows, IndexSpan columns, std::initializer_list<T> block) { add(rows, columns, std::span(block)); }
  void set(Index row, Index column, T value) { set(IndexSpan(&row, 1), IndexSpan(&column, 1), std::span(&value, 1)); }
  void add(Index row, Index column, T value) { add(IndexSpan(&row, 1), IndexSpan(&column, 1), std::span(&value, 1)); }

  /// Puts the noted blocks into the matrix, whose pattern grows as needed. After a fault, they are dropped.
  void assemble();

  // By a pattern, whose values follow any number of times.

  /// Each replaces all that the matrix held, and copies the arrays. After the first, all values are zero.
  void set_coo_pattern(const CooPattern& pattern);
  void set_csr(const CsrArrays<T>& arrays);
  void set_bsr(const BsrArrays<T>& arrays);  ///< Stores every entry of each block, zeros too.

  /// One value for each entry of the COO pattern or the CSR or BSR arrays, in their order. Repeats are summed first,
  /// always in the same order. Device memory is read on the Context's stream, with no wait on one rank.
  void set_values(std::span<const T> values, MemorySpace space = MemorySpace::host);
  void add_values(std::span<const T> values, MemorySpace space = MemorySpace::host);

  /// As set_csr() and set_values(), for rows in two blocks. The order of values is the diagonal block's, then the
  /// other's.
  void set_split_csr(const SplitCsrArrays<T>& arrays);
  void set_split_values(std::span<const T> diagonal, std::span<const T> off_diagonal,
                        MemorySpace space = MemorySpace::host);

  // By borrowing.

  /// Reads the caller's arrays, which must outlive the matrix, and never writes to them; so calls that would change
  /// its values throw. The offsets and columns must stay as they are.
  static CsrMatrix borrow(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays);
  static CsrMatrix borrow(const Layout& layout, const CsrArrays<T>& arrays) { return borrow(layout, layout, arrays); }

  /// The same for arrays that never change, and that outlive the matrix's solvers too. Then no solve looks for new
  /// values, and no preconditioner copies the pattern.
  static CsrMatrix borrow_constant(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays);

  /// Call it after changing borrowed values. A solve would notice the change by itself, but a product would not.
  void values_changed();

  // Changes. Each keeps the pattern, or adds to it the entries that it needs.

  /// All values become zero, and noted blocks are dropped.
  void zero();

  /// Forgets the pattern too, or a borrowed array: the matrix is yet to be assembled.
  void clear();

  /// The layouts must fit.
  void scale(T alpha);                           ///< A = alpha A
  void shift(T alpha);                           ///< A = A + alpha I
  void axpy(T alpha, const CsrMatrix& B);        ///< A = A + alpha B
  void scale_rows(const Vector<T>& factors);     ///< A = diag(factors) A
  void scale_columns(const Vector<T>& factors);  ///< A = A diag(factors)

  /// For Dirichlet conditions. Zeroes the rows, which may be any rank's, and puts `diagonal` on their diagonal.
  /// Given x and b, also sets b[i] = diagonal x[i] in those rows. Negative indices are ignored.
  void zero_rows(IndexSpan rows, T diagonal = 1);
  void zero_rows(IndexSpan rows, T diagonal, const Vector<T>& x, Vector<T>& b);

  /// Zeroes their columns too, which keeps a matrix symmetric. Given x and b, moves what those columns held into b.
  void zero_rows_and_columns(IndexSpan rows, T diagonal = 1);
  void zero_rows_and_columns(IndexSpan rows, T diagonal, const Vector<T>& x, Vector<T>& b);

  /// Names the fields, in the same order on every rank, and copies their rows. Rows that none holds form one more.
  void set_fields(const std::vector<Field>& fields);

  /// Builds a field's preconditioner from P, with P's block size and near-null space, and follows P's changes. P has
  /// the field's rows, in their order. For the second field of a Schur complement it stands for that, as the pressure's
  /// mass matrix can. Fields that Krait finds by itself are named "0", "1" and so on.
  void set_field_matrix(const std::string& field, const CsrMatrix& P);

  /// A near-null space for the field's own block of this matrix. Its vectors have the field's rows.
  void set_field_near_null_space(const std::string& field, const NullSpace<T>& space);

  /// For lowest-order edge elements, and -pc_type ams. G has this matrix's rows, and a column for each node of the
  /// mesh, on the boundary too: an edge's row holds -1 where it starts and 1 where it ends. `coordinates` has 2 or 3
  /// numbers for each of this rank's columns of G, node after node. Both are copied.
  void set_discrete_gradient(const CsrMatrix& G, const Vector<T>& coordinates);

  /// Copies the matrices between nested grids, for -pc_type mg. The first prolongation has this matrix's rows, and each
  /// further one has the columns of the one before. Without restrictions, their adjoints serve. None removes them.
  void set_prolongations(const std::vector<CsrMatrix>& prolongations, const std::vector<CsrMatrix>& restrictions = {});

  // Questions.

  /// Not collective. The entries stored on all ranks, zeros among them.
  Index nonzeros() const;

  /// Not collective. The unknowns of one node: that of the row layout.
  int block_size() const { return this->row_layout().block_size(); }

  /// Not collective. A copy of rows that this rank owns, by global index, or of all of them.
  HostRows<T> read_rows(Index first, Index count) const;
  HostRows<T> read_rows() const { return read_rows(this->row_layout().first(), this->row_layout().local_size()); }

  /// The row and column layouts must be equal.
  Vector<T> diagonal() const;

  /// Each gives every rank the same result.
  Real<T> norm(MatrixNorm type = MatrixNorm::frobenius) const;
  MatrixProperties properties() const;

  /// Neither conjugates. For the second, y = A^T x, the matrix keeps its transpose from the first call on.
  CsrMatrix transpose() const;
  void apply_transpose(const Vector<T>& x, Vector<T>& y) const;

  /// A copy of some rows and columns, in the order given. Each rank names, by global indices on the host, those that
  /// it is to own: any of the matrix's, also twice. `block_size` is that of the copy's layouts.
  CsrMatrix submatrix(IndexSpan rows, IndexSpan columns, int block_size = 1) const;

  /// Frees the private copies and forgets the analysis; the next product or solve repeats them.
  void drop_caches() const;

 private:
  friend struct detail::Access;
  explicit CsrMatrix(std::shared_ptr<detail::LinearOperator<detail::Value<T>>> impl) : Operator<T>(std::move(impl)) {}
};

}  // namespace krait
