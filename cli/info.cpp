#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"

namespace cli {

namespace {

template <class T>
ExitStatus describe(const krait::Context& context, const std::string& matrix, Report& report) {
  const auto A = load<T>(context, matrix).matrix;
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
  report.publish();
  return success;
}

}  // namespace

ExitStatus info(const krait::Context& context, const std::string& matrix) {
  ScalarChoice scalar(context);
  Report report(context);
  krait::check_options(context.options());
  scalar.look_at(matrix);
  return scalar.run([&]<class T>(T) { return describe<T>(context, matrix, report); });
}

}  // namespace cli
