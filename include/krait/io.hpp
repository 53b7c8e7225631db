// Files: Matrix Market and PETSc's binary format, and for reading Harwell-Boeing and Rutherford-Boeing too. An input
// may be compressed with gzip, bzip2 or xz, or lie in a tar or zip archive, as the SuiteSparse collection's do.
//
// An input's format is known by its content. An output whose name ends in ".petsc" or ".petsc.gz" is PETSc binary, and
// any other Matrix Market; ".gz" compresses it. What is written reads back bit for bit, and replaces an earlier file
// only once it is whole.
//
// All is collective, and all ranks must pass the same path. They read a plain Matrix Market or PETSc file in parallel
// if all can see it; only rank 0 has to. Each function throws if its file cannot be read or written, or is malformed,
// and names the place.
#pragma once

#include <krait/csr_matrix.hpp>
#include <krait/vector.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace krait {

/// What a file's heading tells.
struct FileContents {
  Index rows = 0;
  Index columns = 0;
  int block_size = 1;
  bool is_complex = false;  ///< Such numbers need a complex T below; real ones fit any.
  bool is_vector = false;   ///< A Matrix Market array of one column, or a PETSc file with no matrix.
  bool has_rhs = false;     ///< A right-hand side in the matrix's file, or as NAME_b in its archive.
};

/// Parses no more than the heading. An archive is read through, to find its matrix.
FileContents file_contents(const Context& context, const std::string& path);

/// Rows and columns are split evenly, or under -mat_partitioning_type nonzeros by those, in blocks of -mat_block_size
/// or else the file's own. Symmetric storage is mirrored and repeated entries are summed.
template <class T>
CsrMatrix<T> read_matrix(const Context& context, const std::string& path);

/// What a file holds: unlike a LinearSystem, it may lack the right-hand side.
template <class T>
struct StoredSystem {
  CsrMatrix<T> matrix;
  std::optional<Vector<T>> rhs;
};

/// The same, with the file's own right-hand side if it has one. Of several it is the first, with a warning.
template <class T>
StoredSystem<T> read_system(const Context& context, const std::string& path);

/// The file holds one column or one row, as long as the layout; or a row for each of its blocks; or a system, whose
/// right-hand side is read. It may also be a plain column of numbers, with no heading.
template <class T>
Vector<T> read_vector(const Layout& layout, const std::string& path);

/// The same, or from a matrix with the layout's number of rows, a vector for each column; so also from an archive's
/// NAME_b.
template <class T>
std::vector<Vector<T>> read_vectors(const Layout& layout, const std::string& path);

/// In Matrix Market, as general coordinates. Stored zeros are kept.
template <class T>
void write_matrix(const CsrMatrix<T>& A, const std::string& path);

/// In PETSc's format only, which has room for both.
template <class T>
void write_system(const CsrMatrix<T>& A, const Vector<T>& b, const std::string& path);

/// In Matrix Market, as an array.
template <class T>
void write_vector(const Vector<T>& x, const std::string& path);

/// As the columns of a matrix, if there are several. They must have equal layouts.
template <class T>
void write_vectors(const std::vector<Vector<T>>& columns, const std::string& path);

/// Rank 0's text, such as a report.
void write_text(const Context& context, std::string_view text, const std::string& path);

/// Throws now if the file could not be created later. It leaves nothing behind.
void check_writable(const Context& context, const std::string& path);

}  // namespace krait
