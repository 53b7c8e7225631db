#include <krait/io.hpp>
#include <optional>

#include "core/fail.hpp"
#include "core/scalar_list.hpp"
#include "exec/runtime.hpp"
#include "io/matrix_market.hpp"

namespace krait {
namespace {

using namespace detail;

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

  // Passes each batch of this rank's entries to `take`. An entry's row in the layout is row_of(entry).
  template <class T, class RowOf, class Take>
  void deal(const Layout& layout, const RowOf& row_of, const Take& take) {
    constexpr Index batch_lines = 1 << 18;
    const Communicator& comm = *runtime_.comm;
    StatusLine line(runtime_.status_line);
    for (;;) {
      Mail<Entry<T>> outgoing;
      comm.agree([&] {
        if (!reader_) return;
        if (line.due()) line.show(fmt::format("Reading {}: {:.0f}%", path_, 100 * reader_->fraction_read()));
        for (const Entry<double>& entry : reader_->read(batch_lines)) {
          const Index row = row_of(entry);
          outgoing[layout.owner(row)].push_back({row, entry.column, static_cast<Real<T>>(entry.value)});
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
      return {context, size};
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

template <class T>
CsrMatrix<T> read_matrix(const Context& context, const std::string& path) {
  SharedFile file(context, path);
  const Layout rows = file.layout(context, file.rows());
  const Layout columns = file.columns() == file.rows() ? rows : file.layout(context, file.columns());
  std::vector<std::vector<Entry<T>>> batches;
  file.deal<T>(
      rows, [](const Entry<double>& entry) { return entry.row; },
      [&](std::vector<Entry<T>> batch) { batches.push_back(std::move(batch)); });
  HostCsr<T> csr;
  context.agree([&] { csr = group_by_row(rows, std::exchange(batches, {})); });
  return CsrMatrix<T>(rows, columns, csr.arrays());
}

template <class T>
Vector<T> read_vector(const Layout& layout, const std::string& path) {
  SharedFile file(layout.context(), path);
  if (file.rows() != 1 && file.columns() != 1) {
    fail("{}: a vector is one column or one row, but this file is {} x {}", path, file.rows(), file.columns());
  }
  if (const Index length = file.rows() * file.columns(); length != layout.size()) {
    fail("{}: sizes disagree: the vector has {} entries, and {} are needed", path, length, layout.size());
  }
  std::vector<T> values;
  // -0 + v is v for every v, so that a -0 in the file keeps its sign.
  layout.context().agree([&] { values.assign(layout.local_size(), -T{}); });
  file.deal<T>(
      layout, [](const Entry<double>& entry) { return entry.row + entry.column; },
      [&, first = layout.first()](const std::vector<Entry<T>>& batch) {
        for (const Entry<T>& entry : batch) values[entry.row - first] += entry.value;
      });
  return Vector<T>(layout, values);
}

#define KRAIT_INSTANTIATE(T)                                             \
  template CsrMatrix<T> read_matrix(const Context&, const std::string&); \
  template Vector<T> read_vector(const Layout&, const std::string&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
