#pragma once

#include <krait/krait.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace cli {

enum ExitStatus { success = 0, not_converged = 1, bad_input = 2 };

// Each reads its own options from the context and refuses any others before it starts work.
ExitStatus solve(const krait::Context& context, const std::string& matrix);
ExitStatus info(const krait::Context& context, const std::string& matrix);

// What MATRIX names: a file, or a gallery problem, which brings its right-hand side.
struct Input {
  krait::CsrMatrix<double> matrix;
  std::optional<krait::Vector<double>> rhs;
};

Input load(const krait::Context& context, const std::string& matrix);

// Collective. Throws now if the file could not be written after the work.
void require_writable(const krait::Context& context, const std::string& path);

// A command's findings: as text for a person, and as JSON if -json asks for it.
class Report {
 public:
  explicit Report(const krait::Context& context);

  void add_matrix(const std::string& name, const krait::CsrMatrix<double>& matrix);
  void add_line(const std::string& label, const std::string& text);
  nlohmann::ordered_json& json() { return json_; }

  // Collective.
  void publish() const;

 private:
  const krait::Context& context_;
  std::string json_path_;
  int json_descriptor_ = -1;  // The real standard output, when that is kept for the JSON.
  std::string text_;
  nlohmann::ordered_json json_;
};

}  // namespace cli
