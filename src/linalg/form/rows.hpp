// What kernels know of each row of a system, beyond its entries.
#pragma once

#include <cstdint>

#include "exec/scalar.hpp"
#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

enum class RowKind : std::uint8_t {
  ordinary,
  multiplier,  // Its diagonal entry is zero, as in a constraint's row.
  penalty,     // Its diagonal entry is so large that it nearly fixes the unknown.
  identity,    // Its off-diagonal entries are zero or negligible.
  empty,
};

KRAIT_INLINE bool fixes_its_unknown(RowKind kind) { return kind == RowKind::penalty || kind == RowKind::identity; }

// An ordinary row this many times larger than a neighbour may hold an off-diagonal penalty. The lower ratio applies if
// the row's weight is on its diagonal, as with a weak penalty.
constexpr double stiff_ratio = 30;
constexpr double stiff_diagonal_ratio = 4;

struct RowFacts {
  RowKind kind = RowKind::ordinary;
  bool has_negative_diagonal = false;
  bool sums_to_zero = false;
  bool has_heavy_diagonal = false;  // It is over three times the other entries together.
};

struct RowsView {
  Local count;
  RowFacts* facts;
  double* sizes;               // The sum of each row's magnitudes.
  const double* symmetrising;  // See symmetrising.hpp; or null.
};

// The kinds and sizes of the rows that a matrix's columns belong to. Both share one scalar, so that one halo exchange
// carries them: an ordinary row's size, or else its kind, negated.
template <class T>
struct ColumnTags {
  Ghosted<T> tags;

  KRAIT_INLINE static T of(RowKind kind, double size) {
    return Real<T>(kind == RowKind::ordinary ? size : -static_cast<int>(kind));
  }

  KRAIT_INLINE RowKind kind(Local column) const { return static_cast<RowKind>(int(larger(-size(column), 0.0))); }
  KRAIT_INLINE double size(Local column) const { return real(tags[column]); }
};

// What each row is multiplied by on the way to the standard form.
struct RowFactors {
  double of_ordinary = 1;
  double of_multipliers = 1;

  // These override the factors above. Equilibration gives each row the size 1 and a positive diagonal.
  bool symmetrise = false, equilibrate = false;

  bool operator==(const RowFactors&) const = default;

  // A row that is solved beforehand has no part in the residual.
  KRAIT_INLINE double of(RowsView rows, Local i) const {
    const RowFacts row = rows.facts[i];
    if (row.kind == RowKind::identity || row.kind == RowKind::empty) return 0;
    if (symmetrise) return rows.symmetrising[i];
    if (equilibrate) return (row.has_negative_diagonal ? -1 : 1) / rows.sizes[i];
    return row.kind == RowKind::multiplier ? of_multipliers : of_ordinary;
  }
};

}  // namespace krait::detail
