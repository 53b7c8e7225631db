#pragma once

#include <krait/krait.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace cli {

enum ExitStatus { success = 0, not_converged = 1, bad_input = 2 };

// Each reads its own options from the context and refuses any others before it starts work.
ExitStatus solve(const krait::Context& context, const std::string& matrix);
ExitStatus compare(const krait::Context& context, const std::string& matrix);
ExitStatus info(const krait::Context& context, const std::string& matrix);
ExitStatus convert(const krait::Context& context, const std::string& input, const std::string& output);

// For looking at any command's options. Asking the original would excuse one that this command does not take.
inline krait::Options copy_of_options(const krait::Context& context) { return context.options(); }

// Both are collective, and throw on all ranks. The second comes after a command has read its own options.
void require_same_arguments(const krait::Context& context);
void refuse_unknown_options(const krait::Context& context);

constexpr std::string_view gallery_prefix = "gallery:";

// What MATRIX names: a file, or a gallery problem.
template <class T>
krait::StoredSystem<T> load(const krait::Context& context, const std::string& matrix) {
  if (!matrix.starts_with(gallery_prefix)) return krait::read_system<T>(context, matrix);
  auto system = krait::gallery<T>(context, matrix.substr(gallery_prefix.size()));
  return {system.matrix, std::move(system.rhs)};
}

// The scalar type to compute in: from -precision and -complex, and from the input files.
class ScalarChoice {
 public:
  explicit ScalarChoice(const krait::Context& context);

  // Collective. Turns to complex numbers if the input holds them. Returns nothing for what is no sound file.
  std::optional<krait::FileContents> look_at(const std::string& input);

  // Such as "complex double".
  std::string name() const { return std::string(is_complex_ ? "complex " : "") + (is_single_ ? "float" : "double"); }

  // Calls work(T{}).
  template <class Work>
  ExitStatus run(const Work& work) const {
    if (is_complex_) return is_single_ ? run_as<std::complex<float>>(work) : run_as<std::complex<double>>(work);
    return is_single_ ? run_as<float>(work) : run_as<double>(work);
  }

 private:
  template <class T, class Work>
  ExitStatus run_as(const Work& work) const {
    if constexpr (krait::has_scalar<T>) {
      return work(T{});
    } else {
      throw krait::Error("this Krait was built without " + name());
    }
  }

  const krait::Context& context_;
  bool is_single_;
  bool is_complex_;
};

// Collective. Throws if an output is also an input, except for -o over -guess.
void protect_inputs(const krait::Context& context);

// Collective. Throws now if the file could not be written after the work, or is another output's. "-" is standard
// output.
std::string claim_output(const krait::Context& context, const std::string& name);

// The same for the file that an option names, if it does.
std::string output_path(const krait::Context& context, std::string_view option);

// What the JSON says of any solve.
nlohmann::ordered_json json_of(const krait::Result& result);

// A command's findings: as text for a person, and as JSON if -json asks for it.
class Report {
 public:
  explicit Report(const krait::Context& context);

  void add_matrix(const std::string& name, krait::Index rows, krait::Index columns, krait::Index nonzeros);
  void add_line(const std::string& label, const std::string& text);
  void add_text(const std::string& lines) { text_ += lines; }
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
