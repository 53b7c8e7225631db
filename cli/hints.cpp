#include "hints.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace cli {
namespace {

constexpr int most_fields = 100;

krait::Vector<double> numbers_from_sizes(const krait::Layout& layout, std::string sizes) {
  std::ranges::replace(sizes, ',', ' ');
  std::istringstream list(sizes);
  std::vector<krait::Index> ends;
  for (krait::Index size = 0; list >> size && size <= layout.size();)
    ends.push_back(size + (ends.empty() ? 0 : ends.back()));
  if (!list.eof() || ends.empty() || ends.back() != layout.size())
    throw krait::Error(fmt::format("the sizes must add up to the matrix's {} rows", layout.size()));
  std::vector<double> numbers(layout.local_size());
  for (krait::Index i = 0; i < layout.local_size(); ++i)
    numbers[i] = double(std::ranges::upper_bound(ends, layout.first() + i) - ends.begin());
  return {layout, numbers};
}

}  // namespace

Fields read_fields(const krait::Layout& layout, const std::string& source) {
  const bool is_list =
      source.find(',') != std::string::npos && source.find_first_not_of("0123456789,") == std::string::npos;
  const krait::Vector<double> numbers =
      is_list ? numbers_from_sizes(layout, source) : krait::read_vector<double>(layout, source);
  const std::vector<double> own = numbers.local_values();
  layout.context().agree([&] {
    for (const double number : own) {
      if (number >= 0 && number < most_fields && number == std::floor(number)) continue;
      throw krait::Error(fmt::format("a row's field is a whole number from 0 to {}, not {}", most_fields - 1, number));
    }
  });
  Fields fields{std::vector<std::vector<krait::Index>>(layout.size() > 0 ? std::size_t(numbers.max()) + 1 : 0), {}};
  for (krait::Index row = layout.first(); const double number : own) fields.rows[std::size_t(number)].push_back(row++);
  for (const std::vector<krait::Index>& rows : fields.rows)
    fields.list.push_back({std::to_string(fields.list.size()), rows});
  return fields;
}

}  // namespace cli
