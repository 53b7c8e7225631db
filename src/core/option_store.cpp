#include "core/option_store.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <sstream>

#include "core/fail.hpp"
#include "core/line_reader.hpp"
#include "core/text.hpp"

namespace krait::detail {
namespace {

constexpr int deepest_file_nesting = 16, most_files = 1000, largest_file = 1 << 22;

// "-5", "-inf" and a lone "-" are values.
bool is_name(const std::string& word) {
  const std::size_t first = word.find_first_not_of('-');
  return (first == 1 || first == 2) && std::isalpha(static_cast<unsigned char>(word[first])) != 0 &&
         !parse_real(word) && word.find(' ') == std::string::npos;
}

}  // namespace

std::string canonical_name(std::string_view name) {
  return lowercase(name.substr(std::min(name.find_first_not_of('-'), name.size())));
}

std::string Option::title() const {
  return place.empty() ? fmt::format("option -{}", name) : fmt::format("option -{} ({})", name, place);
}

const std::string& Option::text() const {
  if (!value) fail("{} needs a value", title());
  return *value;
}

Index Option::integer() const {
  if (const auto* chosen = std::get_if<Index>(&typed)) return *chosen;
  const auto number = parse_whole_number(text());
  if (!number) fail("{} needs an integer, not {}", title(), quote(text()));
  return *number;
}

double Option::real() const {
  if (const auto* chosen = std::get_if<double>(&typed)) return *chosen;
  const auto number = parse_real(text());
  if (!number || std::isnan(*number)) {
    const bool has_comma = text().find(',') != std::string::npos;
    fail("{} needs a number, not {}{}", title(), quote(text()), has_comma ? ": write decimals with a point" : "");
  }
  return *number;
}

std::vector<double> Option::reals() const {
  if (const auto* chosen = std::get_if<std::vector<double>>(&typed)) return *chosen;
  std::vector<double> numbers;
  std::istringstream list(text() + ",");
  for (std::string word; std::getline(list, word, ',');) {
    const auto number = parse_real(word);
    if (!number || !std::isfinite(*number)) fail("{} needs numbers joined by commas, not {}", title(), quote(text()));
    numbers.push_back(*number);
  }
  return numbers;
}

bool Option::flag() const {
  if (const auto* chosen = std::get_if<bool>(&typed)) return *chosen;
  const std::string word = lowercase(value.value_or("true"));
  if (word == "true" || word == "yes" || word == "1" || word == "on") return true;
  if (word == "false" || word == "no" || word == "0" || word == "off") return false;
  fail("{} takes no value, or true or false, not {}", title(), quote(*value));
}

AskedNames& AskedNames::operator=(const AskedNames& other) {
  names_ = other.all();
  return *this;
}

void AskedNames::add(const std::string& name) {
  const std::lock_guard lock(mutex_);
  names_.insert(name);
}

std::set<std::string> AskedNames::all() const {
  const std::lock_guard lock(mutex_);
  return names_;
}

void OptionStore::set(std::string_view name, std::optional<std::string> value, std::string place, TypedValue typed) {
  const std::string key = canonical_name(name);
  options_[key] = {key, std::move(value), std::move(place), ++count_, std::move(typed)};
}

void OptionStore::add_command_line(int argc, const char* const* argv) {
  std::vector<Word> words;
  for (int at = 1; at < argc; ++at) words.push_back({argv[at], {}});
  add_words(words, 0);
}

void OptionStore::add_text(const std::string& text, const std::string& place) { add_words(split(text, place), 0); }

void OptionStore::add(const OptionStore& other) {
  for (const auto& [name, option] : other.options_) {
    options_[name] = {name, option.value, option.place, count_ + option.order, option.typed};
  }
  count_ += other.count_;
  arguments_.insert(arguments_.end(), other.arguments_.begin(), other.arguments_.end());
}

const Option* OptionStore::find(std::string_view name) const {
  const std::string key = canonical_name(name);
  asked_.add(key);
  const auto found = options_.find(key);
  return found == options_.end() ? nullptr : &found->second;
}

// Quotes keep a value's spaces. Outside them, a # starts a comment.
std::vector<OptionStore::Word> OptionStore::split(std::string_view line, const std::string& place) {
  std::vector<Word> words;
  for (std::size_t at = 0; (at = line.find_first_not_of(" \t\r\n", at)) < line.size() && line[at] != '#';) {
    const std::size_t quotes = line[at] == '"' || line[at] == '\'' ? 1 : 0;
    const std::size_t end =
        quotes > 0 ? line.find(line[at], at + 1) : std::min(line.find_first_of(" \t\r\n#", at), line.size());
    if (end > line.size())
      fail("{}: a quotation is not closed: {}", place.empty() ? "options" : place, quote(line.substr(at)));
    words.push_back({std::string(line.substr(at + quotes, end - at - quotes)), place});
    at = end + quotes;
  }
  return words;
}

void OptionStore::add_words(const std::vector<Word>& words, int depth) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto& [word, place] = words[at];
    if (!is_name(word)) {
      if (!place.empty()) fail("{}: expected an option, which starts with '-', but found {}", place, quote(word));
      arguments_.push_back(word);
      continue;
    }
    Option option{canonical_name(word), std::nullopt, place};
    const bool has_value = at + 1 < words.size() && !is_name(words[at + 1].text) && words[at + 1].place == place;
    if (has_value) option.value = words[++at].text;
    if (option.name == "options_file") {
      add_file(option, depth + 1);
    } else {
      set(option.name, option.value, place);
    }
  }
}

void OptionStore::add_file(const Option& request, int depth) {
  const std::string& path = request.text();
  if (depth > deepest_file_nesting) {
    fail("{}: option files nest more than {} deep; does {} include itself?", request.place, deepest_file_nesting, path);
  }
  files_.push_back(path);
  if (std::ssize(files_) > most_files) fail("{}: more than {} option files are read", request.title(), most_files);
  std::vector<Word> words;
  try {
    for (LineReader lines{InputFile(path)}; const auto line = lines.next();) {
      if (lines.position() > largest_file) fail("{}: an option file has at most {} bytes", lines.place(), largest_file);
      std::ranges::move(split(*line, lines.place()), std::back_inserter(words));
    }
  } catch (const Error& error) {
    fail("{}: {}", request.title(), error.what());
  }
  add_words(words, depth);
}

}  // namespace krait::detail
