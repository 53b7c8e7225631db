#include "solvers/factor/options.hpp"

#include <array>

namespace krait::detail {

OptionTable factor_options() {
  using enum OptionSpec::Type;
  constexpr double unbounded = infinity<double>;
  static constexpr auto table = std::to_array<OptionSpec>({
      {parameter::direct_library.name, choice, "",
       "The library behind lu and cholesky. Default: the first of these that is there, but Eigen for a small matrix.",
       parameter::direct_library.choices},
      {"pc_factor_levels", integer, "", "The levels of fill in ilu, icc and mcilu. Default: 0."},
      {"pc_factor_mat_ordering_type", choice, "",
       "How the rows are renumbered. Default: natural for ilu and icc; amd (minimum degree) for ilut and for Eigen; "
       "and "
       "nd (nested dissection) for cuDSS, and for MUMPS where it pays.",
       parameter::factor_ordering.choices},
      {"pc_factor_shift_type", choice, "",
       "What is added to the diagonal after a bad pivot. Default: positive_definite for icc; else none, or nonzero if "
       "the matrix has a null space.",
       parameter::factor_shift.choices},
      {"pc_factor_shift_amount",
       real,
       "",
       "The first nonzero shift, as a share of the entries' size. Default: 1e-8.",
       {},
       0,
       unbounded},
      {"pc_factor_zeropivot",
       real,
       "",
       "An incomplete factor's pivot is bad at this share of its diagonal entry. Default: 100 roundings.",
       {},
       0,
       unbounded},
      {"pc_factor_drop",
       real,
       "",
       "ilut drops what is smaller, in the scaled matrix. Default: 1e-5, or 1e-10 where complete factors would fit.",
       {},
       0,
       unbounded},
      {"pc_factor_max_fill",
       real,
       "",
       "ilut drops more until its factors hold at most this many times the matrix's entries. Default: 10.",
       {},
       1,
       unbounded},
      {"pc_factor_fill", real, "", "PETSc's hint for preallocation, which Krait does not need.", {}, 0, unbounded},
      {"pc_factor_max_entries", integer, "",
       "lu and cholesky fail if they predict more entries in their factors. Default: 1000000000 for Eigen; the others "
       "are limited by the free memory."},
  });
  return table;
}

Ordering ordering_from(const OptionReader& options, Ordering usual) {
  return options.choice(factor_options(), parameter::factor_ordering).value_or(usual);
}

Shift shift_from(const OptionReader& options, Shift usual, bool has_null_space) {
  if (usual == Shift::none && has_null_space) usual = Shift::nonzero;
  return options.choice(factor_options(), parameter::factor_shift).value_or(usual);
}

double first_shift(const OptionReader& options, bool has_null_space) {
  const bool shifts = shift_from(options, Shift::none, has_null_space) != Shift::none;
  return shifts ? options.real_or(factor_options(), "pc_factor_shift_amount", 1e-8) : 0;
}

}  // namespace krait::detail
