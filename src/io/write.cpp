// Both formats get numbers in double precision, which holds a float exactly and is what other programs expect.
#include <fmt/compile.h>

#include <iterator>
#include <krait/io.hpp>

#include "core/fail.hpp"
#include "exec/runtime.hpp"
#include "io/petsc_format.hpp"
#include "io/shared_output.hpp"
#include "io/write.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait {
namespace {

using namespace detail;

// A matrix, or a set of column vectors, as a source of rows to write.
template <class T>
struct Rows {
  Layout layout;
  Index columns;
  Index entries;
  std::function<HostRows<T>(Index first, Index count)> read;
};

template <class T>
Rows<T> rows_of(const CsrMatrix<T>& A) {
  A.context().agree([&] { matrix_of(A).require_assembled("write_matrix"); });
  matrix_of(A).notice_changes();
  return {A.row_layout(), A.columns(), A.nonzeros(),
          [A](Index first, Index count) { return A.read_rows(first, count); }};
}

template <class T>
Rows<T> rows_of(std::span<const Vector<T>> columns) {
  const Layout& layout = columns[0].layout();
  const auto values = std::make_shared<std::vector<std::vector<T>>>();
  layout.context().agree([&] {
    for (const Vector<T>& column : columns) values->push_back(column.local_values());
  });
  const Index width = std::ssize(columns);
  return {layout, width, layout.size() * width, [=](Index first, Index count) {
            HostRows<T> rows{{0}};
            for (Index row = first; row < first + count; ++row) {
              for (Index j = 0; j < width; ++j) {
                rows.columns.push_back(j);
                rows.values.push_back((*values)[j][row - layout.first()]);
              }
              rows.offsets.push_back(std::ssize(rows.values));
            }
            return rows;
          }};
}

// Writes what append(bytes, row, column, value) makes of each entry.
template <class T, class Append>
void write_entries(SharedOutput& file, const Rows<T>& A, const Append& append) {
  file.write_rows(A.layout, A.entries, [&](Index first, Index count) {
    const HostRows<T> rows = A.read(first, count);
    std::string bytes;
    for (Index row = 0; row < count; ++row) {
      for (Index k = rows.offsets[row]; k < rows.offsets[row + 1]; ++k) {
        append(bytes, first + row, rows.columns[k], std::complex<double>(rows.values[k]));
      }
    }
    return bytes;
  });
}

// fmt prints the fewest digits that read back exactly.
template <class T>
void write_market_entries(SharedOutput& file, const Rows<T>& A, bool with_indices) {
  write_entries(file, A, [=](std::string& text, Index row, Index column, std::complex<double> value) {
    const auto end = std::back_inserter(text);
    if (with_indices) fmt::format_to(end, FMT_COMPILE("{} {} "), row + 1, column + 1);
    is_complex<T> ? fmt::format_to(end, FMT_COMPILE("{} {}\n"), value.real(), value.imag())
                  : fmt::format_to(end, FMT_COMPILE("{}\n"), value.real());
  });
}

template <class T>
std::string banner(const char* format) {
  return fmt::format("%%MatrixMarket matrix {} {} general\n", format, is_complex<T> ? "complex" : "real");
}

bool names_petsc(const std::string& path) { return path.ends_with(".petsc") || path.ends_with(".petsc.gz"); }

template <class T>
class PetscOutput {
 public:
  // The first object decides the width of integers.
  PetscOutput(const Rows<T>& first, const std::string& path)
      : index_bytes_(file_options(first.layout.context().options()).wide_indices ||
                             std::max({first.layout.size(), first.columns, first.entries}) >= INT32_MAX
                         ? 8
                         : 4),
        file_(first.layout.context(), path) {}

  PetscOutput& matrix(const Rows<T>& A) {
    write_integers({petsc_matrix_class, A.layout.size(), A.columns, A.entries});
    file_.write_rows(A.layout, A.entries, [&](Index first, Index count) {
      const std::vector<Index> offsets = A.read(first, count).offsets;
      std::string bytes;
      for (Index row = 0; row < count; ++row) append_big_endian(bytes, offsets[row + 1] - offsets[row], index_bytes_);
      return bytes;
    });
    write_entries(file_, A, [&](std::string& bytes, Index /*row*/, Index column, std::complex<double> /*value*/) {
      append_big_endian(bytes, column, index_bytes_);
    });
    return values(A);
  }

  PetscOutput& vector(const Rows<T>& x) {
    write_integers({petsc_vector_class, x.layout.size()});
    return values(x);
  }

  void commit() { file_.commit(); }

 private:
  void write_integers(std::initializer_list<Index> numbers) {
    std::string bytes;
    for (const Index number : numbers) append_big_endian(bytes, number, index_bytes_);
    file_.write(bytes);
  }

  PetscOutput& values(const Rows<T>& A) {
    write_entries(file_, A, [](std::string& bytes, Index /*row*/, Index /*column*/, std::complex<double> value) {
      append_big_endian(bytes, std::bit_cast<std::uint64_t>(value.real()), 8);
      if (is_complex<T>) append_big_endian(bytes, std::bit_cast<std::uint64_t>(value.imag()), 8);
    });
    return *this;
  }

  int index_bytes_;
  SharedOutput file_;
};

template <class T>
void write_columns(std::span<const Vector<T>> columns, const std::string& path) {
  const Turn turn(columns[0].layout().context());
  if (names_petsc(path)) {
    const Rows<T> rows = rows_of(columns);
    PetscOutput<T> file(rows, path);
    return (columns.size() > 1 ? file.matrix(rows) : file.vector(rows)).commit();
  }
  SharedOutput file(columns[0].layout().context(), path);
  file.write(fmt::format("{}{} {}\n", banner<T>("array"), columns[0].size(), columns.size()));
  for (const Vector<T>& column : columns) write_market_entries(file, rows_of(std::span(&column, 1)), false);
  file.commit();
}

}  // namespace

template <class T>
void write_vector(const Vector<T>& x, const std::string& path) {
  write_columns(std::span(&x, 1), path);
}

template <class T>
void write_vectors(const std::vector<Vector<T>>& columns, const std::string& path) {
  if (columns.empty()) fail("write_vectors: there is no vector");
  for (const Vector<T>& column : columns) {
    if (column.layout() != columns[0].layout()) fail("write_vectors: the vectors' layouts differ");
  }
  write_columns(std::span(columns), path);
}

template <class T>
void write_matrix(const CsrMatrix<T>& A, const std::string& path) {
  const Turn turn(A.context());
  const Rows<T> rows = rows_of(A);
  if (names_petsc(path)) return PetscOutput<T>(rows, path).matrix(rows).commit();
  SharedOutput file(A.context(), path);
  file.write(fmt::format("{}{} {} {}\n", banner<T>("coordinate"), A.rows(), A.columns(), A.nonzeros()));
  write_market_entries(file, rows, true);
  file.commit();
}

template <class T>
void write_system(const CsrMatrix<T>& A, const Vector<T>& b, const std::string& path) {
  const Turn turn(A.context());
  if (!names_petsc(path)) fail("write_system: only PETSc's format holds both, so {} must end in .petsc", path);
  if (b.size() != A.rows())
    fail("write_system: sizes disagree: b has {} entries, and A has {} rows", b.size(), A.rows());
  write_petsc_objects<T>(A, {b}, path);
}

template <class T>
void detail::write_petsc_objects(const std::optional<CsrMatrix<T>>& A,
                                 const std::vector<std::reference_wrapper<const Vector<T>>>& vectors,
                                 const std::string& path) {
  const Rows<T> first = A ? rows_of(*A) : rows_of(std::span(&vectors.front().get(), 1));
  PetscOutput<T> file(first, path);
  if (A) file.matrix(first);
  for (const Vector<T>& vector : vectors) file.vector(rows_of(std::span(&vector, 1)));
  file.commit();
}

#define KRAIT_INSTANTIATE(T)                                                                            \
  template void write_vector(const Vector<T>&, const std::string&);                                     \
  template void write_vectors(const std::vector<Vector<T>>&, const std::string&);                       \
  template void write_matrix(const CsrMatrix<T>&, const std::string&);                                  \
  template void write_system(const CsrMatrix<T>&, const Vector<T>&, const std::string&);                \
  template void detail::write_petsc_objects(const std::optional<CsrMatrix<T>>&, const Vector<T>::List&, \
                                            const std::string&);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
