#include "solvers/factor/threshold.hpp"

#include <algorithm>
#include <queue>

#include "core/progress.hpp"

namespace krait::detail {
namespace {

// Columns are swapped only if an entry of the row is this many times the pivot, since swaps spoil the ordering.
constexpr double pivot_ratio = 1e4;

// One attempt, at one drop tolerance. Pivoting permutes the columns, so entries keep A's column indices until result().
template <class W>
class ThresholdElimination {
 public:
  ThresholdElimination(const HostMatrix<W>& A, double drop)
      : A_(A), drop_(drop), columns_(natural_order(A.rows())), place_(columns_), row_(A.rows()), is_in_row_(A.rows()) {}

  // Returns false as soon as the factors cannot fit.
  bool run(Index most_entries) {
    for (Local i = 0; i < A_.rows(); ++i) {
      for (Offset k = A_.offsets[i]; k < A_.offsets[i + 1]; ++k) entry(i, A_.columns[k]) = A_.values[k];
      Progress::check();
      entry(i, columns_[i]);
      eliminate_left(i);
      keep_right(i);
      if (std::ssize(F_.columns) + (A_.rows() - 1 - i) > most_entries) return false;
      F_.end_row();
    }
    return true;
  }

  ThresholdFactors<W> result() && {
    const HostMatrix<Offset> sorted = permuted(F_, natural_order(A_.rows()), columns_);
    ThresholdFactors<W> factors{{sorted, {}}, std::move(columns_), drop_};
    for (const Offset k : sorted.values) factors.LU.values.push_back(F_.values[k]);
    return factors;
  }

 private:
  // An entry of the working row i, inserted as zero if it is missing.
  W& entry(Local i, Local column) {
    if (!is_in_row_[column]) {
      is_in_row_[column] = 1;
      row_[column] = 0;
      place_[column] < i ? left_.push(place_[column]) : right_.push_back(column);
    }
    return row_[column];
  }

  void keep(Local column, W value) {
    F_.columns.push_back(column);
    F_.values.push_back(value);
  }

  void eliminate_left(Local i) {
    while (!left_.empty()) {
      const Local j = left_.top();
      left_.pop();
      is_in_row_[columns_[j]] = 0;
      const W multiplier = row_[columns_[j]] / F_.values[pivots_[j]];
      if (!(std::abs(multiplier) * std::max(1.0, sizes_[j]) > drop_)) continue;
      keep(columns_[j], multiplier);
      for (Offset k = pivots_[j] + 1; k < F_.offsets[j + 1]; ++k) entry(i, F_.columns[k]) -= multiplier * F_.values[k];
    }
  }

  void keep_right(Local i) {
    const Local largest = std::ranges::max(right_, {}, [&](Local column) { return std::abs(row_[column]); });
    const double size = std::abs(row_[largest]);
    if (pivot_ratio * std::abs(row_[columns_[i]]) < size) {
      std::swap(columns_[i], columns_[place_[largest]]);
      std::swap(place_[largest], place_[columns_[place_[largest]]]);
    }
    // If the row has cancelled to zero, its true pivot is about as small as the dropped entries, or as rounding error.
    const W pivot = size > 0 ? row_[columns_[i]] : W(std::clamp(drop_, 1e-8, 1.0));
    pivots_.push_back(checked_count(std::ssize(F_.columns)));
    sizes_.push_back(size > 0 ? size : std::abs(pivot));
    keep(columns_[i], pivot);
    const double least = drop_ * std::min(1.0, size);
    for (const Local column : right_) {
      if (column != columns_[i] && std::abs(row_[column]) > least) keep(column, row_[column]);
      is_in_row_[column] = 0;
    }
    right_.clear();
  }

  const HostMatrix<W>& A_;
  double drop_;
  HostMatrix<W> F_;
  std::vector<Offset> pivots_;  // Each pivot's position in F_.
  std::vector<double> sizes_;   // The largest magnitude in each row of U.
  Order columns_, place_;       // The column permutation and its inverse.

  std::vector<W> row_;
  std::vector<char> is_in_row_;
  std::priority_queue<Local, std::vector<Local>, std::greater<>> left_;  // Positions left of the pivot.
  std::vector<Local> right_;
};

}  // namespace

template <class W>
ThresholdFactors<W> threshold_factors(const HostMatrix<W>& A, double drop, Index most_entries) {
  for (;; drop = std::max(10 * drop, 1e-10)) {
    ThresholdElimination<W> elimination(A, drop);
    if (elimination.run(most_entries)) return std::move(elimination).result();
  }
}

template ThresholdFactors<double> threshold_factors(const HostMatrix<double>&, double, Index);
template ThresholdFactors<std::complex<double>> threshold_factors(const HostMatrix<std::complex<double>>&, double,
                                                                  Index);

}  // namespace krait::detail
