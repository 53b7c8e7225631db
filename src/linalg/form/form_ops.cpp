#include "linalg/form/form_ops.hpp"

#include "exec/event_log.hpp"
#include "exec/hash.hpp"
#include "kernels/entry_walk.hpp"
#include "linalg/matrix/sum_row.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
struct RowSums {
  double others = 0;  // The magnitudes off the diagonal.
  T all = {};

  KRAIT_INLINE void operator+=(const RowSums& more) { others += more.others, all += more.all; }
};

KRAIT_INLINE RowKind kind_of(double diagonal, double others, RowLimits limits) {
  if (diagonal == 0)
    return !limits.finds_zeros ? RowKind::ordinary : others == 0 ? RowKind::empty : RowKind::multiplier;
  if (others <= limits.identity * diagonal) return RowKind::identity;
  return others <= limits.penalty * diagonal ? RowKind::penalty : RowKind::ordinary;
}

// In [1, 2), from a hash.
KRAIT_INLINE double random_size(std::uint64_t bits) { return 1 + double(bits >> 11U) * 0x1p-53; }

// One entry's terms in the ConstraintSums. Its weight is a hash of the multiplier's and the unknown's indices.
template <class T>
KRAIT_INLINE Sums<double, 2> constraint_terms(T entry, Index multiplier, Index unknown) {
  return {abs(entry), real(entry) * random_size(mix_bits(mix_bits(multiplier + 1) + unknown))};
}

// Whether the residual r is no more than the rounding error of solving a x = b for one unknown.
template <class T>
KRAIT_INLINE bool is_rounding_of(T r, T b) {
  return abs(r) <= 4 * epsilon<T> * abs(b);
}

template <class T>
KRAIT_INLINE Weightings<double> weighed_entry(RowsView rows, Weighed<T> v, Local i) {
  const bool is_fixed = fixes_its_unknown(rows.facts[i].kind);
  const double entry = is_fixed && v.b && is_rounding_of(v.values[i], v.b[i]) ? 0 : abs(v.values[i]);
  const double reduced = is_fixed ? 0 : entry, scaled = rows.sizes[i] == 0 ? 0 : entry / rows.sizes[i];
  return {reduced, scaled, rows.symmetrising ? reduced * abs(rows.symmetrising[i]) : scaled};
}

// Whether a row's entries above `light` are those of diffusion in a good conductor, with a leak such as a well. Such a
// row hides no equation, as a penalty's does. A penalty on one node's unknowns has at most two opposing entries.
template <class T>
KRAIT_INLINE bool conducts(const MatrixView<T>& A, Local i, double light) {
  const T direction = conj(sign(A.diagonal(i)));
  double sum = 0, size = 0;
  int opposing = 0, agreeing = 0;
  A.each(i, [&](Offset k, Local /*column*/) {
    const double entry = real(A.values[k] * direction);
    sum += entry, size += abs(entry);
    opposing += entry < -light ? 1 : 0, agreeing += entry > light ? 1 : 0;
  });
  return opposing >= 3 && agreeing == 1 && sum > light && sum < 0.5 * size;
}

template <class T>
class BackendFormOps final : public FormOps<T> {
 public:
  using R = Real<T>;

  void classify(Device& device, const MatrixView<T>& A, RowLimits limits, RowsView rows) const override {
    note_bytes(device, double(A.entries) * double(sizeof(T) + sizeof(Local)));
    for_each_team(
        executor(device), A.local, KRAIT_LAMBDA(const Team& team, Local i) {
          const Offset place = A.diagonal_place(i);
          const auto sums = sum_row<RowSums<T>>(team, A, i, [&](Offset k, Local /*column*/) {
            return RowSums<T>{k == place ? 0 : double{abs(A.values[k])}, A.values[k]};
          });
          if (!team.leads()) return;
          const T diagonal = place < 0 ? T{} : A.values[place];
          const double size = rows.sizes[i] = sums.others + abs(diagonal);
          rows.facts[i] = {kind_of(abs(diagonal), sums.others, limits), real(diagonal) < 0,
                           abs(sums.all) <= 16 * epsilon<T> * size, abs(diagonal) > 0.75 * size};
        });
  }

  RowSummary summarise(Device& device, RowsView rows) const override {
    Executor& exec = executor(device);
    return exec.reduce<RowSummary>(
        rows.count, KRAIT_LAMBDA(Local i) {
          const RowFacts row = rows.facts[i];
          const SizeRange size{{rows.sizes[i]}, {rows.sizes[i]}};
          const bool is_ordinary = row.kind == RowKind::ordinary, is_identity = row.kind == RowKind::identity;
          return RowSummary{fixes_its_unknown(row.kind) || rows.sizes[i] == 0 ? SizeRange{} : size,
                            is_identity ? size : SizeRange{},
                            1U << static_cast<unsigned>(row.kind),
                            is_ordinary && !row.has_negative_diagonal,
                            is_ordinary && row.has_negative_diagonal,
                            is_identity && row.has_negative_diagonal,
                            is_ordinary && !row.sums_to_zero,
                            is_ordinary && row.has_heavy_diagonal};
        });
  }

  void tag(Device& device, RowsView rows, T* tags) const override {
    executor(device).for_each(
        rows.count, KRAIT_LAMBDA(Local i) { tags[i] = ColumnTags<T>::of(rows.facts[i].kind, rows.sizes[i]); });
  }

  Links links(Device& device, const MatrixView<T>& A, ColumnTags<T> columns) const override {
    const EntryWalk walk(A);
    Executor& exec = executor(device);
    return exec.reduce<Links>(
        walk.items(), KRAIT_LAMBDA(Local item) {
          const Local row = walk.row(item);
          const RowKind own = columns.kind(row);
          Links found;
          if (own == RowKind::identity) return found;
          walk.each_of_both(A, item, [&](Offset k, Local column) {
            const double entry = abs(A.values[k]), size = columns.size(column);
            // The usual case comes first, since a CPU cannot predict which entries are zero.
            if (size >= 0) return void(found.dwarfs_a_row |= own != RowKind::multiplier && entry > 100 * size);
            if (entry == 0) return;
            const RowKind other = columns.kind(column);
            found.reads_identities |= other == RowKind::identity;
            found.leans_on_identities |=
                other == RowKind::identity && own != RowKind::multiplier && entry > 1000 * abs(A.diagonal(row));
            found.reads_empty_rows |= other == RowKind::empty;
            found.joins_multipliers |= own == RowKind::multiplier && other == RowKind::multiplier;
          });
          return found;
        });
  }

  ConstraintSums constraint_sums(Device& device, const MatrixView<T>& A, ColumnTags<T> columns) const override {
    const EntryWalk walk(A);
    Executor& exec = executor(device);
    return exec.reduce<ConstraintSums>(
        walk.items(), KRAIT_LAMBDA(Local item) {
          const Local row = walk.row(item);
          const RowKind own = columns.kind(row);
          ConstraintSums found;
          if (own == RowKind::identity) return found;
          walk.each_of_both(A, item, [&](Offset k, Local column) {
            const RowKind other = columns.kind(column);
            if (other == RowKind::multiplier) {
              found.of_gradients += constraint_terms(A.values[k], A.global(column), A.first_row + row);
            } else if (own == RowKind::multiplier && other != RowKind::identity && other != RowKind::empty) {
              found.of_constraints += constraint_terms(A.values[k], A.first_row + row, A.global(column));
            }
          });
          return found;
        });
  }

  void size_without_multipliers(Device& device, const MatrixView<T>& A, ColumnTags<T> columns,
                                RowsView rows) const override {
    for_each_team(
        executor(device), A.local, KRAIT_LAMBDA(const Team& team, Local i) {
          const auto size = sum_row<double>(team, A, i, [&](Offset k, Local column) {
            return columns.kind(column) == RowKind::multiplier ? 0 : double{abs(A.values[k])};
          });
          if (team.leads()) rows.sizes[i] = size;
        });
  }

  void fill_probe(Device& device, Array<T> v, Index first, int seed) const override {
    executor(device).for_each(
        v.size, KRAIT_LAMBDA(Local i) {
          const std::uint64_t bits = mix_bits(mix_bits(first + i + 1) + seed);
          v.data[i] = R(bits % 2 == 0 ? random_size(bits) : -random_size(bits));
        });
  }

  void raise_sizes(Device& device, const T* product, RowsView rows) const override {
    executor(device).for_each(
        rows.count, KRAIT_LAMBDA(Local i) { rows.sizes[i] = larger(rows.sizes[i], double{abs(product[i])}); });
  }

  Weightings<double> squares(Device& device, RowsView rows, Weighed<T> v, Weightings<double> units) const override {
    const Event event(device, "VecNorm", passes<T>(2, rows.count));
    const Weightings<double> factors{1 / units.reduced, 1 / units.scaled, 1 / units.symmetrised};
    Executor& exec = executor(device);
    return exec.reduce<Weightings<double>>(
        rows.count, KRAIT_LAMBDA(Local i) {
          const Weightings<double> entry = weighed_entry(rows, v, i);
          return Weightings<double>{abs2(factors.reduced * entry.reduced), abs2(factors.scaled * entry.scaled),
                                    abs2(factors.symmetrised * entry.symmetrised)};
        });
  }

  Weightings<Largest<double>> largest(Device& device, RowsView rows, Weighed<T> v) const override {
    Executor& exec = executor(device);
    return exec.reduce<Weightings<Largest<double>>>(
        rows.count, KRAIT_LAMBDA(Local i) {
          const Weightings<double> entry = weighed_entry(rows, v, i);
          return Weightings<Largest<double>>{{entry.reduced}, {entry.scaled}, {entry.symmetrised}};
        });
  }

  Sums<double, 2> stiff_squares(Device& device, const MatrixView<T>& A, ColumnTags<T> columns, const T* b,
                                double unit) const override {
    Executor& exec = executor(device);
    return exec.reduce<Sums<double, 2>>(
        A.rows, KRAIT_LAMBDA(Local i) {
          if (b[i] == T{} || columns.kind(i) != RowKind::ordinary) return Sums<double, 2>{};
          const double size = columns.size(i), entry = abs(b[i]) / unit;
          const auto heaviest_below = [&](double limit) {
            double found = 0;
            A.each(i, [&](Offset k, Local column) {
              if (A.values[k] != T{} && columns.size(column) < limit) found = larger(found, columns.size(column));
            });
            return found;
          };
          double lighter = heaviest_below(size / stiff_ratio);
          if (lighter > 0 && conducts(A, i, lighter)) return Sums<double, 2>{};
          if (lighter == 0 && abs(A.diagonal(i)) > 0.75 * size) lighter = heaviest_below(size / stiff_diagonal_ratio);
          return lighter == 0 ? Sums<double, 2>{} : Sums<double, 2>{abs2(entry), abs2(entry * lighter / size)};
        });
  }

  void residual(Device& device, const MatrixView<T>& A, Ghosted<T> x, const T* b, T* r) const override {
    for_each_team(
        executor(device), A.local, KRAIT_LAMBDA(const Team& team, Local i) {
          const T Ax = sum_row<T>(team, A, i, [&](Offset k, Local column) { return A.values[k] * x[column]; });
          if (team.leads()) r[i] = (b ? b[i] : T{}) - Ax;
        });
  }

  void magnitudes(Device& device, const MatrixView<T>& A, Ghosted<T> x, const T* b, double factor,
                  T* terms) const override {
    for_each_team(
        executor(device), A.local, KRAIT_LAMBDA(const Team& team, Local i) {
          const auto sum = sum_row<double>(
              team, A, i, [&](Offset k, Local column) { return double{abs(A.values[k])} * abs(x[column]); });
          if (team.leads()) terms[i] = R(factor * sum + (b ? factor * abs(b[i]) : 0));
        });
  }

  void solve_fixed(Device& device, const MatrixView<T>& A, RowsView rows, Ghosted<T> x, const T* b,
                   T* solved) const override {
    executor(device).for_each(
        rows.count, KRAIT_LAMBDA(Local i) {
          if (!fixes_its_unknown(rows.facts[i].kind)) return;
          T others{};
          A.each(i, [&](Offset k, Local column) {
            if (column != i) others += A.values[k] * x[column];
          });
          solved[i] = (b[i] - others) / A.diagonal(i);
        });
  }

  void copy_fixed(Device& device, RowsView rows, const T* from, T* to) const override {
    executor(device).for_each(
        rows.count, KRAIT_LAMBDA(Local i) {
          if (fixes_its_unknown(rows.facts[i].kind)) to[i] = from[i];
        });
  }

  void solve_identities(Device& device, const MatrixView<T>& A, RowsView rows, const T* b, T* x) const override {
    executor(device).for_each(
        rows.count,
        KRAIT_LAMBDA(Local i) { x[i] = rows.facts[i].kind == RowKind::identity ? b[i] / A.diagonal(i) : T{}; });
  }

  void trim_fixed(Device& device, RowsView rows, const T* b, T* r) const override {
    executor(device).for_each(
        rows.count, KRAIT_LAMBDA(Local i) {
          if (fixes_its_unknown(rows.facts[i].kind) && is_rounding_of(r[i], b[i])) r[i] = T{};
        });
  }

  void trim(Device& device, Array<T> r, double factor, const T* noise) const override {
    executor(device).for_each(
        r.size, KRAIT_LAMBDA(Local i) {
          if (abs(r.data[i]) <= factor * abs(noise[i])) r.data[i] = T{};
        });
  }

  void standardise(Device& device, const MatrixView<T>& A, ColumnTags<T> columns, RowsView rows, RowFactors factors,
                   double diagonal) const override {
    const EntryWalk walk(A);
    executor(device).for_each(
        walk.items(), KRAIT_LAMBDA(Local item) {
          const Local row = walk.row(item);
          const R factor = R(factors.of(rows, row));
          walk.each_of_both(A, item, [&](Offset k, Local column) {
            if (factor == 0) {
              A.values[k] = column == row ? R(diagonal) : 0;
            } else {
              A.values[k] = columns.kind(column) == RowKind::identity ? T{} : factor * A.values[k];
            }
          });
        });
  }

  void scale(Device& device, RowsView rows, RowFactors factors, T* r) const override {
    executor(device).for_each(
        rows.count, KRAIT_LAMBDA(Local i) { r[i] = R(factors.of(rows, i)) * r[i]; });
  }

  void indicate(Device& device, RowsView rows, RowKind kind, Index first, int stride, T* v) const override {
    executor(device).for_each(
        rows.count, KRAIT_LAMBDA(Local i) { v[i] = R(rows.facts[i].kind == kind && (first + i) % stride == 0); });
  }
};

}  // namespace

KRAIT_FOR_EACH_SCALAR(KRAIT_PROVIDE_TABLE_FOR, FormOps, BackendFormOps)

}  // namespace krait::detail::KRAIT_BACKEND
