#include "linalg/operator/fields.hpp"

#include <algorithm>
#include <functional>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "linalg/arrays/users_array.hpp"

namespace krait::detail {
namespace {

constexpr const char* set_fields_call = "CsrMatrix::set_fields";

FieldRows checked_field(const Layout& layout, const Field& field, std::vector<bool>& is_taken) {
  FieldRows checked{lowercase(field.name), {}, field.block_size};
  if (checked.name.empty() ||
      checked.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != std::string::npos) {
    fail("{}: a field's name is letters and digits, not {}", set_fields_call, quote(field.name));
  }
  if (field.block_size < 1 || field.rows.size() % field.block_size != 0) {
    fail("{}: field '{}' has {} rows here, which are no whole blocks of {}", set_fields_call, field.name,
         field.rows.size(), field.block_size);
  }
  if (field.rows.size() > 0)
    check_users_array(device_of(layout.context()), set_fields_call, MemorySpace::host, field.rows.data());
  for (std::size_t at = 0; at < field.rows.size(); ++at) {
    const Index row = field.rows[at];
    if (row < layout.first() || row - layout.first() >= layout.local_size()) {
      fail("{}: field '{}' names row {}, but this rank owns {} rows from row {} on", set_fields_call, field.name, row,
           layout.local_size(), layout.first());
    }
    checked.rows.push_back(static_cast<Local>(row - layout.first()));
    if (is_taken[checked.rows.back()])
      fail("{}: row {} is named twice, the second time by field '{}'", set_fields_call, row, field.name);
    is_taken[checked.rows.back()] = true;
  }
  return checked;
}

}  // namespace

std::vector<FieldRows> checked_fields(const Layout& layout, const std::vector<Field>& fields) {
  const Communicator& comm = device_of(layout.context()).comm();
  std::vector<FieldRows> checked;
  std::string summary;
  comm.share_errors([&] {
    std::vector<bool> is_taken(layout.local_size());
    for (const Field& field : fields) {
      checked.push_back(checked_field(layout, field, is_taken));
      if (std::ranges::count(checked, checked.back().name, &FieldRows::name) > 1)
        fail("{}: two fields are named '{}'", set_fields_call, field.name);
      summary += fmt::format("{} {} ", checked.back().name, field.block_size);
    }
  });
  const auto [least, most] = std::ranges::minmax(comm.allgather(std::hash<std::string>()(summary)));
  if (least != most) fail("{}: the ranks disagree on the fields' names, order or block sizes", set_fields_call);
  return checked;
}

}  // namespace krait::detail
