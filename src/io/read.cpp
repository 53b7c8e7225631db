#include <krait/io.hpp>

#include "core/fail.hpp"
#include "io/shared_file.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/matrix/input.hpp"
#include "linalg/partition/moved.hpp"
#include "linalg/partition/partition.hpp"

namespace krait {
namespace {

using namespace detail;
using Shape = SharedFile::Shape;

template <class T>
constexpr double largest = std::numeric_limits<Real<T>>::max();

// Splits the rows evenly, and adds the file's name to any error about its size.
Layout even_split(const Context& context, const std::string& path, const FileContents& file, Index size) {
  try {
    return {context, size, context.options().has("mat_block_size") ? requested_block_size(context) : file.block_size};
  } catch (const Error& error) {
    fail("{}: the matrix is {} x {}: {}", path, file.rows, file.columns, error.what());
  }
}

template <class T>
std::vector<Vector<T>> columns_of(const Layout& layout, EntryList<Value<T>> entries, Index count) {
  std::vector<std::vector<T>> values;
  layout.context().agree([&] {
    const HostCsr<Value<T>> csr = std::move(entries).to_csr();
    while (std::ssize(values) < count) values.push_back(host_array<T>(layout.local_size(), "a file's vector"));
    for (Index row = 0; row + 1 < std::ssize(csr.offsets); ++row) {
      for (Index k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
        values[csr.columns.data()[k]][row] = outward<T>(csr.values.data()[k]);
      }
    }
  });
  std::vector<Vector<T>> columns;
  columns.reserve(count);
  for (std::vector<T>& column : values) columns.emplace_back(layout, std::exchange(column, {}));
  return columns;
}

// Balancing the nonzeros preserves the order of the rows, so it can be applied to the user's matrix itself.
template <class T>
void even_out_nonzeros(Entries<Value<T>>& A, std::optional<Vector<T>>& b) {
  std::optional<std::vector<Index>> own = partition(*A.pattern, Partitioning::nonzeros);
  if (!own) return;
  const Move<Value<T>> move(A.pattern->rows, std::move(*own));
  const bool is_square = A.pattern->rows == A.pattern->columns;
  A = CachedSpgemm<Value<T>>()(move.there().entries(), A);
  if (is_square) A = CachedSpgemm<Value<T>>()(A, move.back().entries());
  if (b) b = Vector<T>(move.to(), b->gather(*move.rows()));
}

template <class T>
std::vector<Vector<T>> read_columns(const Layout& layout, const std::string& path, Index most) {
  const Turn turn(layout.context());
  SharedFile file(layout.context(), path, largest<T>, layout.size(), most > 1);
  const auto [rows, columns, block_size, is_complex, is_vector, has_rhs] = file.contents();
  const bool has_several = !has_rhs && rows == layout.size() && columns > 1 && most > 1;
  if (has_several && columns > most)
    fail("{}: the file has {} columns, and the limit is {} vectors", path, columns, most);
  if (has_several) return columns_of<T>(layout, file.deal<Value<T>>(layout).main, columns);
  if (!has_rhs && rows != 1 && columns != 1 && columns != layout.block_size()) {
    fail("{}: a vector is one column or one row of {} entries, but this file is {} x {}", path, layout.size(), rows,
         columns);
  }
  if (const double length = double(rows) * double(has_rhs ? 1 : columns); length != double(layout.size())) {
    fail("{}: sizes disagree: the vector has {} entries, and {} are needed", path, length, layout.size());
  }
  Dealt<Value<T>> dealt = file.deal<Value<T>>(layout, has_rhs ? Shape::rhs_only : Shape::one_column);
  return columns_of<T>(layout, std::move(has_rhs ? dealt.rhs : dealt.main), 1);
}

}  // namespace

FileContents file_contents(const Context& context, const std::string& path) {
  const Turn turn(context);
  return SharedFile(context, path, largest<double>).contents();
}

template <class T>
StoredSystem<T> read_system(const Context& context, const std::string& path) {
  const Turn turn(context);
  const Event event(device_of(context), "MatLoad");
  const bool balances = requested_partitioning(context) == Partitioning::nonzeros;
  SharedFile file(context, path, largest<T>);
  const FileContents& sizes = file.contents();
  const Layout rows = even_split(context, path, sizes, sizes.rows);
  const Layout columns = sizes.columns == sizes.rows ? rows : even_split(context, path, sizes, sizes.columns);
  Dealt<Value<T>> dealt = file.deal<Value<T>>(rows);
  std::optional<Vector<T>> b;
  if (sizes.has_rhs) b = std::move(columns_of<T>(rows, std::move(dealt.rhs), 1)[0]);
  HostCsr<Value<T>> csr;
  context.agree([&] { csr = std::move(dealt.main).to_csr(); });
  Entries<Value<T>> entries = store(rows, columns, std::move(csr));
  if (balances) even_out_nonzeros(entries, b);
  CsrMatrix<T> A(entries.pattern->rows, entries.pattern->columns);
  matrix_of(A).replace(std::move(entries));
  return {A, std::move(b)};
}

template <class T>
CsrMatrix<T> read_matrix(const Context& context, const std::string& path) {
  return read_system<T>(context, path).matrix;
}

template <class T>
Vector<T> read_vector(const Layout& layout, const std::string& path) {
  return std::move(read_columns<T>(layout, path, 1)[0]);
}

template <class T>
std::vector<Vector<T>> read_vectors(const Layout& layout, const std::string& path) {
  constexpr Index most_vectors = 100000;
  return read_columns<T>(layout, path, most_vectors);
}

#define KRAIT_INSTANTIATE(T)                                                \
  template CsrMatrix<T> read_matrix(const Context&, const std::string&);    \
  template StoredSystem<T> read_system(const Context&, const std::string&); \
  template Vector<T> read_vector(const Layout&, const std::string&);        \
  template std::vector<Vector<T>> read_vectors(const Layout&, const std::string&);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
