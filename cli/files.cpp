#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "commands.hpp"

namespace cli {

ScalarChoice::ScalarChoice(const krait::Context& context)
    : context_(context), is_complex_(context.options().flag("complex")) {
  const std::string precision = context.options().text("precision", "double");
  if (precision != "single" && precision != "double") {
    throw krait::Error(fmt::format("option -precision takes single or double, not '{}'", precision));
  }
  is_single_ = precision == "single";
}

std::optional<krait::FileContents> ScalarChoice::look_at(const std::string& input) {
  // A pipe can be read only once. What is wrong with a file is told when it is read in earnest.
  try {
    context_.agree([&] {
      if (context_.rank() == 0 && !std::filesystem::is_regular_file(input)) throw krait::Error("not a file");
    });
    const krait::FileContents file = krait::file_contents(context_, input);
    is_complex_ = is_complex_ || file.is_complex;
    return file;
  } catch (const krait::Error&) {
    return std::nullopt;
  }
}

std::string claim_output(const krait::Context& context, const std::string& name) {
  static std::set<std::filesystem::path> claimed;
  std::string path = name == "-" ? "/dev/stdout" : name;
  krait::check_writable(context, path);
  context.agree([&] {
    if (context.rank() != 0 || path == "/dev/stdout" || path == "/dev/null") return;
    if (claimed.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second) return;
    throw krait::Error(fmt::format("cannot write {}: two outputs have this name", path));
  });
  return path;
}

std::string output_path(const krait::Context& context, std::string_view option) {
  const std::string name = context.options().text(option);
  return name.empty() ? name : claim_output(context, name);
}

}  // namespace cli
