#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "commands.hpp"

namespace cli {

nlohmann::ordered_json json_of(const krait::Result& result) {
  return {{"converged", result.converged()},
          {"true_residual_met", result.true_residual_met()},
          {"reason", name(result.reason())},
          {"iterations", result.iterations()},
          {"relative_residual", result.relative_residual()},
          {"scaled_residual", result.scaled_residual()},
          {"explanation", result.explanation()}};
}

Report::Report(const krait::Context& context) : context_(context), json_path_(context.options().text("json")) {
  if (json_path_ == "-") {
    // Monitors and views, which the library prints, go to standard error from here on.
    json_descriptor_ = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
  } else if (!json_path_.empty()) {
    claim_output(context, json_path_);
  }
}

void Report::add_matrix(const std::string& name, krait::Index rows, krait::Index columns, krait::Index nonzeros) {
  add_line("Matrix", fmt::format("{}: {} x {}, {} nonzeros", name, rows, columns, nonzeros));
  json_["rows"] = rows;
  json_["cols"] = columns;
  json_["nonzeros"] = nonzeros;
}

void Report::add_line(const std::string& label, const std::string& text) {
  text_ += fmt::format("{:<11}{}\n", label, text);
}

void Report::publish() const {
  const std::string json = json_.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  context_.agree([&] {
    if (context_.rank() != 0) return;
    std::FILE* out = json_path_ == "-" ? fdopen(json_descriptor_, "w") : stdout;
    if (out == nullptr || std::fputs((json_path_ == "-" ? json : text_).c_str(), out) < 0 || std::fflush(out) != 0) {
      throw krait::Error(fmt::format("cannot write the report: {}", std::strerror(errno)));
    }
  });
  if (!json_path_.empty() && json_path_ != "-") krait::write_text(context_, json, json_path_);
}

}  // namespace cli
