// Reads what solve and compare are told about a matrix beyond its entries. All of it is collective.
#pragma once

#include <fmt/format.h>

#include "commands.hpp"

namespace cli {

// Says which input a complaint about a file concerns.
template <class Read>
auto reading(const char* what, const Read& read) {
  try {
    return read();
  } catch (const krait::Error& error) {
    throw krait::Error(fmt::format("{}: {}", what, error.what()), error.kind());
  }
}

// A matrix with A's rows. A file may be split otherwise, by its block size or its nonzeros.
template <class T>
krait::CsrMatrix<T> read_like(const krait::CsrMatrix<T>& A, const std::string& path,
                              const std::optional<krait::Layout>& columns = {}) {
  krait::CsrMatrix<T> read = load<T>(A.context(), path).matrix;
  if (read.rows() != A.rows() || (columns && read.columns() != columns->size()))
    throw krait::Error(
        fmt::format("{} is {} x {}, and the matrix {} x {}", path, read.rows(), read.columns(), A.rows(), A.columns()));
  const krait::Layout& wanted = columns ? *columns : read.column_layout();
  if (read.row_layout() == A.row_layout() && read.column_layout() == wanted) return read;
  const krait::HostRows<T> own = read.read_rows();
  std::vector<krait::Index> rows;
  for (std::size_t i = 1; i < own.offsets.size(); ++i)
    rows.resize(own.offsets[i], read.row_layout().first() + krait::Index(i) - 1);
  krait::CsrMatrix<T> moved(A.row_layout(), wanted);
  moved.set_coo_pattern({rows, own.columns});
  moved.set_values(own.values);
  return moved;
}

template <class T>
void give_rigid_body_modes(krait::CsrMatrix<T>& A, const std::string& coordinates) {
  if (A.block_size() != 2 && A.block_size() != 3)
    throw krait::Error("option -coordinates needs -mat_block_size 2 or 3, or -gradient");
  A.set_near_null_space(reading("coordinates", [&] {
    return krait::NullSpace<T>::rigid_body_modes(krait::read_vector<T>(A.row_layout(), coordinates), A.block_size());
  }));
}

template <class T>
void give_gradient(krait::CsrMatrix<T>& A, const std::string& gradient, const std::string& coordinates) {
  if (coordinates.empty()) throw krait::Error("option -gradient needs -coordinates too");
  const krait::CsrMatrix<T> G = reading("gradient", [&] { return read_like(A, gradient); });
  const krait::Vector<T> places = reading("coordinates", [&] {
    const krait::FileContents file = krait::file_contents(A.context(), coordinates);
    const int dimensions = file.rows * file.columns == 2 * G.columns() ? 2 : 3;
    return krait::read_vector<T>(
        krait::Layout::from_local_size(A.context(), dimensions * G.column_layout().local_size(), dimensions),
        coordinates);
  });
  reading("gradient", [&] { A.set_discrete_gradient(G, places); });
}

struct Fields {
  std::vector<std::vector<krait::Index>> rows;
  std::vector<krait::Field> list;  // It points into `rows`.
};

// `source` is a list of sizes, or a file with each row's field.
Fields read_fields(const krait::Layout& layout, const std::string& source);

}  // namespace cli
