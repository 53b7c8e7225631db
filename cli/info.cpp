#include <fmt/format.h>

#include <algorithm>

#include "pictures.hpp"
#include "survey.hpp"

namespace cli {

namespace {

// Collective. The counts are summed on rank 0, by a matrix of their own.
template <class T>
Cells count_cells(const krait::CsrMatrix<T>& A) {
  Cells cells(A.rows(), A.columns(), A.nonzeros());
  const krait::Context& context = A.context();
  context.agree([&] {
    for_each_row(A, [&](krait::Index row, std::span<const krait::Index> columns, std::span<const T> /*values*/) {
      for (const krait::Index column : columns) cells.add(row, column);
    });
  });
  krait::CsrMatrix<double> totals(krait::Layout::from_local_size(context, context.rank() == 0 ? 1 : 0),
                                  krait::Layout(context, std::ssize(cells.counts)));
  for (krait::Index at = 0; at < std::ssize(cells.counts); ++at) {
    if (cells.counts[at] > 0) totals.add(0, at, cells.counts[at]);
  }
  totals.assemble();
  const krait::HostRows<double> summed = totals.read_rows();
  for (std::size_t at = 0; at < summed.columns.size(); ++at) cells.counts[summed.columns[at]] = summed.values[at];
  return cells;
}

void add_survey(Report& report, const Survey& survey, krait::Index rows) {
  report.add_line("Dominance", fmt::format("{} of {} rows are diagonally dominant, {} of them strictly",
                                           survey.dominant_rows, rows, survey.strictly_dominant_rows));
  report.add_line("Empty", survey.empty_rows == 0 ? "no row is all zero"
                                                  : fmt::format("{} row(s) are all zero, first row {}, counted from 0",
                                                                survey.empty_rows, survey.first_empty_row));
  const double smallest_row = std::min(survey.smallest_row, survey.largest_row);
  report.add_line("Scaling",
                  fmt::format("the rows' largest entries run from {:.3g} to {:.3g}", smallest_row, survey.largest_row));
  report.add_line("Structure",
                  fmt::format("bandwidth {}, {}", survey.bandwidth,
                              survey.block_size == 1
                                  ? "no blocks"
                                  : fmt::format("blocks of {0} x {0}: try -mat_block_size {0}", survey.block_size)));
  report.json().update({{"dominant_rows", survey.dominant_rows},
                        {"strictly_dominant_rows", survey.strictly_dominant_rows},
                        {"empty_rows", survey.empty_rows},
                        {"smallest_row_scale", smallest_row},
                        {"largest_row_scale", survey.largest_row},
                        {"bandwidth", survey.bandwidth},
                        {"block_size", survey.block_size}});
}

std::string in_units(double bytes) {
  return bytes < 1e6   ? fmt::format("{:.3g} kB", bytes / 1e3)
         : bytes < 1e9 ? fmt::format("{:.3g} MB", bytes / 1e6)
                       : fmt::format("{:.3g} GB", bytes / 1e9);
}

// The matrix, its private copy, vectors, and what a preconditioner holds at the peak of its set-up.
template <class T>
void add_memory(Report& report, const krait::CsrMatrix<T>& A, bool is_hermitian) {
  const double vector = double(A.rows()) * sizeof(T),
               matrix = double(A.nonzeros()) * (sizeof(T) + 4) + 4 * double(A.rows());
  const double jacobi = 1.5 * matrix + (is_hermitian ? 7 : 39) * vector;
  const double ilu = jacobi + 1.3 * matrix, gamg = jacobi + 1.7 * matrix + (is_hermitian ? 0 : 30) * vector;
  report.add_line("Memory", fmt::format("{} as CSR; a solve takes about {} with jacobi, {} with ilu, {} with gamg",
                                        in_units(matrix), in_units(jacobi), in_units(ilu), in_units(gamg)));
  report.json()["estimated_bytes"] = {
      {"csr", matrix}, {"jacobi", std::ceil(jacobi)}, {"ilu", std::ceil(ilu)}, {"gamg", std::ceil(gamg)}};
}

template <class T>
ExitStatus describe(const krait::Context& context, const std::string& matrix, const std::string& picture,
                    Report& report) {
  const auto [A, b] = load<T>(context, matrix);
  const krait::MatrixProperties properties = A.properties();
  const krait::Index negative_diagonals =
      std::min(A.rows(), A.columns()) - properties.positive_diagonals - properties.zero_diagonals;
  const double mean_row = A.rows() > 0 ? double(A.nonzeros()) / double(A.rows()) : 0;
  const double frobenius = A.norm(krait::MatrixNorm::frobenius);
  const double one = A.norm(krait::MatrixNorm::one);
  const double infinity = A.norm(krait::MatrixNorm::infinity);

  report.add_matrix(matrix, A.rows(), A.columns(), A.nonzeros());
  report.add_line("Symmetry", properties.symmetric ? "symmetric" : properties.hermitian ? "Hermitian" : "nonsymmetric");
  report.add_line("Diagonal", fmt::format("{} positive, {} negative, {} zero or missing", properties.positive_diagonals,
                                          negative_diagonals, properties.zero_diagonals));
  report.add_line("Rows", fmt::format("{} to {} entries, {:.1f} on average", properties.shortest_row,
                                      properties.longest_row, mean_row));
  report.add_line("Norms", fmt::format("Frobenius {:.6g}, one {:.6g}, infinity {:.6g}", frobenius, one, infinity));
  report.json().update({{"symmetric", properties.symmetric},
                        {"hermitian", properties.hermitian},
                        {"frobenius_norm", frobenius},
                        {"one_norm", one},
                        {"infinity_norm", infinity},
                        {"positive_diagonals", properties.positive_diagonals},
                        {"negative_diagonals", negative_diagonals},
                        {"zero_diagonals", properties.zero_diagonals},
                        {"shortest_row", properties.shortest_row},
                        {"longest_row", properties.longest_row}});
  add_survey(report, survey_of(A), A.rows());
  add_memory(report, A, properties.hermitian);
  if (b) report.add_line("Also", "a right-hand side");
  report.json()["has_rhs"] = b.has_value();
  if (!picture.empty()) krait::write_text(context, pattern_picture(matrix, count_cells(A)), picture);
  report.publish();
  return success;
}

}  // namespace

ExitStatus info(const krait::Context& context, const std::string& matrix) {
  ScalarChoice scalar(context);
  Report report(context);
  const std::string picture = output_path(context, "svg");
  refuse_unknown_options(context);
  scalar.look_at(matrix);
  return scalar.run([&]<class T>(T) { return describe<T>(context, matrix, picture, report); });
}

}  // namespace cli
