#include "solvers/precond/splitting.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "solvers/interface/parameters.hpp"

namespace krait::detail {
namespace {

constexpr int most_listed_fields = 8;

// Splits by component: a field is the components listed in -pc_fieldsplit_N_fields, or by default a single one.
std::vector<FieldRows> by_unknown(const Layout& layout, Index block_size, const OptionReader& options) {
  layout.context().agree([&] {
    if (layout.local_size() % block_size == 0) return;
    fail("-{}pc_fieldsplit_block_size is {}, but a rank has {} rows: give the matrix that block size", options.prefix(),
         block_size, layout.local_size());
  });
  std::vector<std::vector<Local>> lists;
  std::vector<bool> is_listed(block_size);
  for (int field = 0; field < most_listed_fields; ++field) {
    const Option given = options.get(fieldsplit_options(), fmt::format("pc_fieldsplit_{}_fields", field));
    if (!given.was_given()) continue;
    if (field != std::ssize(lists))
      fail("{} comes without -{}pc_fieldsplit_{}_fields", given.title(), options.prefix(), lists.size());
    lists.emplace_back();
    for (const double unknown : given.reals()) {
      if (!(unknown >= 0 && unknown < double(block_size)) || unknown != std::floor(unknown) ||
          is_listed[Index(unknown)]) {
        fail("{} needs unknowns from 0 to {}, each in one field only, not {}", given.title(), block_size - 1,
             given.text());
      }
      is_listed[lists.back().emplace_back(static_cast<Local>(unknown))] = true;
    }
  }
  for (Local unknown = 0; unknown < block_size && std::ranges::count(is_listed, true) == 0; ++unknown)
    lists.push_back({unknown});

  std::vector<FieldRows> fields;
  for (const std::vector<Local>& list : lists) {
    FieldRows& field = fields.emplace_back(FieldRows{std::to_string(fields.size()), {}, static_cast<int>(list.size())});
    for (Index node = 0; node < layout.local_size(); node += block_size) {
      for (const Local unknown : list) field.rows.push_back(static_cast<Local>(node + unknown));
    }
  }
  return fields;
}

// Collective. The multipliers' diagonal entries are zero; or if none is, negative, as in a stabilised flow.
template <class T>
std::vector<bool> multipliers_of(const Matrix<T>& A) {
  const bool has_zeros = A.properties().zero_diagonals > 0;
  std::vector<bool> is_multiplier;
  A.device().comm().share_errors([&] {
    const Buffer<T> diagonal(A.device(), A.local_rows(), "a matrix's diagonal");
    A.ops().diagonal(A, diagonal.data());
    for (const T entry : diagonal.download()) is_multiplier.push_back(has_zeros ? entry == T{} : real(entry) < 0);
  });
  return is_multiplier;
}

template <class T>
std::vector<FieldRows> by_diagonal(const Matrix<T>& A, const OptionReader& options) {
  const MatrixProperties& found = A.properties();
  const Index count = found.zero_diagonals > 0 ? found.zero_diagonals : A.rows().size() - found.positive_diagonals;
  if (count == 0 || count == A.rows().size()) {
    fail(
        "-{0}pc_type fieldsplit needs fields, and {1} of this matrix's diagonal entries is zero: give a block size, "
        "such as -{0}pc_fieldsplit_block_size, or call CsrMatrix::set_fields",
        options.prefix(), found.zero_diagonals == 0 ? "none" : "each");
  }
  std::vector<FieldRows> fields{{"0", {}}, {"1", {}}};
  for (Local row = 0; const bool is_multiplier : multipliers_of(A)) fields[is_multiplier ? 1 : 0].rows.push_back(row++);
  return fields;
}

// Collective. If one of two fields holds all the multipliers, moves it to the second place, and returns true.
template <class T>
bool put_multipliers_last(const Matrix<T>& A, std::vector<FieldRows>& fields) {
  if (fields.size() != 2 || A.properties().zero_diagonals == 0) return false;
  const std::vector<bool> is_multiplier = multipliers_of(A);
  const Index in_first =
      A.device().comm().allreduce(std::ranges::count_if(fields[0].rows, [&](Local row) { return is_multiplier[row]; }));
  if (in_first == A.properties().zero_diagonals) std::swap(fields[0], fields[1]);
  return in_first == 0 || in_first == A.properties().zero_diagonals;
}

// Collective.
void add_the_rest(const Layout& layout, std::vector<FieldRows>& fields) {
  std::vector<bool> is_taken(layout.local_size());
  for (const FieldRows& field : fields) {
    for (const Local row : field.rows) is_taken[row] = true;
  }
  FieldRows rest{std::to_string(fields.size()), {}};
  for (Local row = 0; row < layout.local_size(); ++row) {
    if (!is_taken[row]) rest.rows.push_back(row);
  }
  if (device_of(layout.context()).comm().allreduce(rest.rows.size()) > 0) fields.push_back(std::move(rest));
}

}  // namespace

OptionTable fieldsplit_options() {
  using enum OptionSpec::Type;
  static constexpr auto table = std::to_array<OptionSpec>({
      {"pc_fieldsplit_type", choice, "",
       "How the fields' solves combine. Default: schur for a saddle point, else multiplicative.",
       "additive|multiplicative|symmetric_multiplicative|schur"},
      {"pc_fieldsplit_block_size",
       integer,
       "",
       "A field for each of a node's so many unknowns. Default: the matrix's.",
       {},
       1},
      {"pc_fieldsplit_0_fields", reals, "", "The unknowns of a node that form field 0; and so on, up to field 7."},
      {"pc_fieldsplit_1_fields", reals},
      {"pc_fieldsplit_2_fields", reals},
      {"pc_fieldsplit_3_fields", reals},
      {"pc_fieldsplit_4_fields", reals},
      {"pc_fieldsplit_5_fields", reals},
      {"pc_fieldsplit_6_fields", reals},
      {"pc_fieldsplit_7_fields", reals},
      {"pc_fieldsplit_detect_saddle_point", flag, "false",
       "Field 1 is the rows whose diagonal is zero, or if none is, negative."},
      {parameter::schur_factors.name, choice, "full", "Which factors of the block LDU are applied.",
       parameter::schur_factors.choices},
      {.name = "pc_fieldsplit_schur_factorization_type",
       .type = choice,
       .choices = parameter::schur_factors.choices,
       .alias_of = parameter::schur_factors.name},
      {parameter::schur_source.name, choice, "",
       "What the Schur complement's preconditioner is built from: A11 - A10 diag(A00)^-1 A01, A11, no matrix, or the "
       "second field's own. Default: user if there is one, a11 if only the preconditioner's matrix has it, else from "
       "A00.",
       parameter::schur_source.choices},
      {"pc_fieldsplit_schur_scale",
       real,
       "-1",
       "For diag: the factor on the Schur complement's solve.",
       {},
       -infinity<double>,
       infinity<double>},
  });
  return table;
}

template <class T>
Splitting splitting_of(const Matrix<T>& A, const LinearOperator<T>& system, const OptionReader& options) {
  const Index named_size = options.integer_or(fieldsplit_options(), "pc_fieldsplit_block_size", 0);
  const Index block_size = named_size > 0 ? named_size : A.rows().block_size();
  const std::vector<FieldRows>& given = (A.hints().fields.empty() ? system : A).hints().fields;
  const Matrix<T>& saddle = as_matrix(system) && A.properties().zero_diagonals == 0 ? *as_matrix(system) : A;
  if (options.get(fieldsplit_options(), "pc_fieldsplit_detect_saddle_point").flag() ||
      (given.empty() && block_size == 1))
    return {by_diagonal(saddle, options), true};

  Splitting splitting{given.empty() || named_size > 0 ? by_unknown(A.rows(), block_size, options) : given, false};
  add_the_rest(A.rows(), splitting.fields);
  const std::string type = options.choice(fieldsplit_options(), "pc_fieldsplit_type");
  if (type.empty() || type == "schur") splitting.is_saddle_point = put_multipliers_last(saddle, splitting.fields);
  if (splitting.fields.size() < 2)
    fail("-{}pc_type fieldsplit needs two fields or more, but there is one", options.prefix());
  return splitting;
}

KRAIT_INSTANTIATE_FUNCTION(splitting_of)

}  // namespace krait::detail
