#include <krait/io.hpp>
#include <limits>
#include <optional>

#include "core/fail.hpp"
#include "exec/runtime.hpp"
#include "exec/scalar_list.hpp"
#include "io/matrix_market.hpp"
#include "linalg/assembly/input.hpp"
#include "linalg/public_values.hpp"

namespace krait {
namespace {

using namespace detail;

template <class T>
T narrowed(Complex<double> value) {
  if constexpr (is_complex<T>) {
    return {static_cast<Real<T>>(value.re), static_cast<Real<T>>(value.im)};
  } else {
    return static_cast<T>(value.re);
  }
}

// A file that rank 0 reads in batches and deals out, so that no rank holds more than its own entries and one batch.
class SharedFile {
 public:
  SharedFile(const Context& context, const std::string& path) : runtime_(runtime(context)), path_(path) {
    const Communicator& comm = *runtime_.comm;
    comm.agree([&] {
      if (comm.rank() == 0) reader_.emplace(path);
    });
    rows_ = comm.broadcast(reader_ ? reader_->rows() : 0, 0);
    columns_ = comm.broadcast(reader_ ? reader_->columns() : 0, 0);
  }

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  bool is_complex() const { return runtime_.comm->broadcast(reader_ && reader_->is_complex(), 0); }

  // Passes each batch of this rank's entries to `take`. An entry's row in the layout is row_of(entry).
  template <class T, class RowOf, class Take>
  void deal(const Layout& layout, const RowOf& row_of, const Take& take) {
    constexpr Index batch_lines = 1 << 18;
    const Communicator& comm = *runtime_.comm;
    if (is_complex() && !detail::is_complex<T>) fail("{}: the file holds complex numbers, but is read as real", path_);
    StatusLine line(runtime_.status_line);
    for (;;) {
      Mail<Entry<T>> outgoing;
      comm.agree([&] {
        if (!reader_) return;
        if (line.due()) line.show(fmt::format("Reading {}: {:.0f}%", path_, 100 * reader_->fraction_read()));
        for (const FileEntry& entry : reader_->read(batch_lines, std::numeric_limits<Real<T>>::max())) {
          const Index row = row_of(entry);
          outgoing[layout.owner(row)].push_back({row, entry.column, narrowed<T>(entry.value)});
        }
      });
      if (comm.broadcast(outgoing.empty(), 0)) return;
      Mail<Entry<T>> incoming = comm.deliver(outgoing);
      comm.agree([&] { take(std::move(incoming[0])); });
    }
  }

  // The even split, with the file's name in any complaint about its size.
  Layout layout(const Context& context, Index size) const {
    try {
      return {context, size, requested_block_size(context)};
    } catch (const Error& error) {
      fail("{}: the matrix is {} x {}: {}", path_, rows_, columns_, error.what());
    }
  }

 private:
  Runtime& runtime_;
  std::string path_;
  std::optional<MatrixMarketReader> reader_;
  Index rows_ = 0;
  Index columns_ = 0;
};

}  // namespace

bool holds_complex_numbers(const Context& context, const std::string& path) {
  return SharedFile(context, path).is_complex();
}

template <class T>
CsrMatrix<T> read_matrix(const Context& context, const std::string& path) {
  const Event event(device_of(context), "MatLoad");
  SharedFile file(context, path);
  const Layout rows = file.layout(context, file.rows());
  const Layout columns = file.columns() == file.rows() ? rows : file.layout(context, file.columns());
  std::vector<std::vector<Entry<Value<T>>>> batches;
  file.deal<Value<T>>(
      rows, [](const FileEntry& entry) { return entry.row; },
      [&](std::vector<Entry<Value<T>>> batch) { batches.push_back(std::move(batch)); });
  HostCsr<Value<T>> csr;
  context.agree([&] { csr = group_by_row(rows, std::exchange(batches, {})); });
  CsrMatrix<T> A(rows, columns);
  matrix_of(A).replace(store(rows, columns, std::move(csr)));
  return A;
}

template <class T>
Vector<T> read_vector(const Layout& layout, const std::string& path) {
  SharedFile file(layout.context(), path);
  if (file.rows() != 1 && file.columns() != 1 && file.columns() != layout.block_size()) {
    fail("{}: a vector is one column or one row, but this file is {} x {}", path, file.rows(), file.columns());
  }
  if (const Index length = file.rows() * file.columns(); length != layout.size()) {
    fail("{}: sizes disagree: the vector has {} entries, and {} are needed", path, length, layout.size());
  }
  std::vector<T> values;
  // -0 + v is v for every v, so that a -0 in the file keeps its sign.
  layout.context().agree([&] { values.assign(layout.local_size(), -T{}); });
  file.deal<Value<T>>(
      layout, [width = file.columns()](const FileEntry& entry) { return entry.row * width + entry.column; },
      [&, first = layout.first()](const std::vector<Entry<Value<T>>>& batch) {
        for (const Entry<Value<T>>& entry : batch) values[entry.row - first] += outward<T>(entry.value);
      });
  return Vector<T>(layout, values);
}

#define KRAIT_INSTANTIATE(T)                                             \
  template CsrMatrix<T> read_matrix(const Context&, const std::string&); \
  template Vector<T> read_vector(const Layout&, const std::string&);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
