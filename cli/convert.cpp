#include <fmt/format.h>

#include "commands.hpp"

namespace cli {
namespace {

struct Conversion {
  std::string input, output, rhs_output;
};

template <class T>
void convert_system(const krait::Context& context, const Conversion& job) {
  const auto [A, b] = load<T>(context, job.input);
  if (!b && !job.rhs_output.empty())
    throw krait::Error(fmt::format("option -rhs_output: {} has no right-hand side", job.input));
  const bool holds_both = b && (job.output.ends_with(".petsc") || job.output.ends_with(".petsc.gz"));
  holds_both ? krait::write_system(A, *b, job.output) : krait::write_matrix(A, job.output);
  if (!job.rhs_output.empty()) return krait::write_vector(*b, job.rhs_output);
  if (b && !holds_both && context.rank() == 0) {
    fmt::print(stderr, "krait: warning: {} holds the matrix alone; -rhs_output FILE writes the right-hand side\n",
               job.output);
  }
}

}  // namespace

ExitStatus convert(const krait::Context& context, const std::string& input, const std::string& output) {
  ScalarChoice scalar(context);
  const Conversion job{input, claim_output(context, output), output_path(context, "rhs_output")};
  refuse_unknown_options(context);
  const std::optional<krait::FileContents> file = scalar.look_at(input);
  return scalar.run([&]<class T>(T) {
    if (file && file->is_vector && job.rhs_output.empty()) {
      krait::write_vector(krait::read_vector<T>({context, file->rows}, input), job.output);
    } else {
      convert_system<T>(context, job);
    }
    return success;
  });
}

}  // namespace cli
