// Keeps the command's outputs off its inputs.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "commands.hpp"

namespace cli {
namespace {

struct File {
  std::string role;  // As the usage names it.
  std::string path;
};

std::vector<File> named_by(const krait::Options& options, std::initializer_list<const char*> names) {
  std::vector<File> files;
  for (const char* name : names) {
    if (options.has(name)) files.push_back({fmt::format("-{}", name), options.text(name)});
  }
  return files;
}

std::vector<File> inputs_of(const krait::Options& options) {
  std::vector<File> inputs = named_by(options, {"rhs", "guess", "coordinates", "gradient", "pmat", "fields"});
  if (const std::string& matrix = options.arguments().at(1); !matrix.starts_with(gallery_prefix)) {
    inputs.push_back({options.arguments()[0] == "convert" ? "IN" : "MATRIX", matrix});
    // PETSc's note holds options. Any other file of that name is not read.
    if (std::ifstream(matrix + ".info").peek() == '-') inputs.push_back({"PETSc's note", matrix + ".info"});
  }
  std::string methods = options.text("methods");
  std::ranges::replace(methods, ';', ' ');
  for (const krait::Options& source : {options, krait::Options(methods)}) {
    for (const std::string& path : source.files()) inputs.push_back({"-options_file", path});
  }
  return inputs;
}

std::vector<File> outputs_of(const krait::Options& options) {
  std::vector<File> outputs = named_by(options, {"o", "rhs_output", "json", "svg"});
  for (File& saved : named_by(options, {"ksp_view_mat", "ksp_view_rhs", "ksp_view_solution"})) {
    saved.path = saved.path == "binary" ? "binaryoutput" : saved.path.substr(saved.path.find(':') + 1);
    outputs.push_back(saved);
  }
  if (options.arguments()[0] == "convert") outputs.push_back({"OUT", options.arguments().at(2)});
  return outputs;
}

// Through links of both kinds. A terminal or a pipe loses nothing by being both.
bool would_replace(const File& output, const File& input) {
  std::error_code missing;
  return std::filesystem::is_regular_file(input.path, missing) &&
         std::filesystem::equivalent(output.path == "-" ? "/dev/stdout" : output.path, input.path, missing);
}

}  // namespace

void protect_inputs(const krait::Context& context) {
  context.agree([&] {
    if (context.rank() != 0) return;  // Only it writes.
    const krait::Options options = copy_of_options(context);
    for (const File& input : inputs_of(options)) {
      for (const File& output : outputs_of(options)) {
        const bool continues_a_solve = output.role == "-o" && input.role == "-guess";
        if (continues_a_solve || !would_replace(output, input)) continue;
        throw krait::Error(fmt::format("cannot write {} ({}): it would replace the input {} ({})", output.path,
                                       output.role, input.path, input.role));
      }
    }
  });
}

}  // namespace cli
