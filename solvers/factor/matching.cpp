#include "solvers/factor/matching.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

namespace krait::detail {
namespace {

// Ruiz equilibration (2001): brings the largest entry of each row and column near 1, and preserves symmetry.
void equilibrate(HostMatrix<double>& A, std::vector<double>& row_scales, std::vector<double>& column_scales) {
  constexpr int sweeps = 8;
  const Local n = A.rows();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    std::vector<double> of_row(n), of_column(n);
    for (Local i = 0; i < n; ++i) {
      for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k) {
        of_row[i] = std::max(of_row[i], A.values[k]);
        of_column[A.columns[k]] = std::max(of_column[A.columns[k]], A.values[k]);
      }
    }
    for (Local i = 0; i < n; ++i) {
      row_scales[i] *= of_row[i] = of_row[i] > 0 ? 1 / std::sqrt(of_row[i]) : 1;
      column_scales[i] *= of_column[i] = of_column[i] > 0 ? 1 / std::sqrt(of_column[i]) : 1;
    }
    for (Local i = 0; i < n; ++i) {
      for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k)
        A.values[k] = A.values[k] * of_row[i] * of_column[A.columns[k]];
    }
  }
}

// Minimum-cost assignment of rows to columns, by shortest augmenting paths. The prices are the dual variables: every
// reduced cost, cost - row_price - column_price, stays non-negative, and is 0 for an assigned entry.
class Assignment {
 public:
  explicit Assignment(const HostMatrix<double>& costs)
      : column_of(costs.rows(), -1),
        row_of(costs.rows(), -1),
        row_price(costs.rows(), 0),
        column_price(costs.rows(), 0),
        costs_(costs),
        distance_(costs.rows(), infinity<double>),
        reached_from_(costs.rows()),
        is_settled_(costs.rows()) {
    for (Local row = 0; row < costs.rows(); ++row) take_cheapest(row);
    for (Local row = 0; row < costs.rows(); ++row) {
      if (column_of[row] < 0) augment(row);
    }
  }

  std::vector<Local> column_of, row_of;
  std::vector<double> row_price, column_price;

 private:
  // The greedy start: assigns a row its cheapest column if that is free. Ties go to a free column, the diagonal first.
  void take_cheapest(Local row) {
    Local best = -1;
    double least = infinity<double>;
    for (Offset k = costs_.offsets[row]; k < costs_.offsets[row + 1]; ++k) {
      const Local column = costs_.columns[k];
      const bool wins_tie = best >= 0 && row_of[column] < 0 && (column == row || row_of[best] >= 0);
      if (costs_.values[k] < least || (costs_.values[k] == least && wins_tie)) best = column, least = costs_.values[k];
    }
    if (best < 0) return;
    row_price[row] = least;
    if (row_of[best] < 0) row_of[best] = row, column_of[row] = best;
  }

  // Dijkstra's search for the nearest free column, or -1.
  Local search(Local start) {
    using Candidate = std::pair<double, Local>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
    Local free = -1;
    double so_far = 0, bound = infinity<double>;
    for (Local row = start;;) {
      for (Offset k = costs_.offsets[row]; k < costs_.offsets[row + 1]; ++k) {
        const Local column = costs_.columns[k];
        const double through = so_far + (costs_.values[k] - row_price[row] - column_price[column]);
        if (is_settled_[column] || through >= std::min(bound, distance_[column])) continue;
        if (distance_[column] == infinity<double>) reached_.push_back(column);
        distance_[column] = through;
        reached_from_[column] = row;
        if (row_of[column] < 0) {
          free = column, bound = through;
        } else {
          queue.emplace(through, column);
        }
      }
      while (!queue.empty() && is_settled_[queue.top().second]) queue.pop();
      if (queue.empty() || queue.top().first >= bound) return free;
      so_far = queue.top().first;
      is_settled_[queue.top().second] = true;
      row = row_of[queue.top().second];
    }
  }

  void augment(Local start) {
    reached_.clear();
    const Local free = search(start);
    if (free < 0) return;  // The columns reached lead to no free one, so later searches may skip them too.
    const double length = distance_[free];
    row_price[start] += length;
    for (const Local column : reached_) {
      if (is_settled_[column]) {
        column_price[column] -= length - distance_[column];
        row_price[row_of[column]] += length - distance_[column];
      }
      distance_[column] = infinity<double>;
      is_settled_[column] = false;
    }
    for (Local column = free; column >= 0;) {
      row_of[column] = reached_from_[column];
      std::swap(column, column_of[row_of[column]]);
    }
  }

  const HostMatrix<double>& costs_;
  std::vector<double> distance_;
  std::vector<Local> reached_from_, reached_;
  std::vector<bool> is_settled_;
};

}  // namespace

Matching match(HostMatrix<double> magnitudes) {
  const Local n = magnitudes.rows();
  Matching result{{}, std::vector<double>(n, 1), std::vector<double>(n, 1), std::nullopt};
  equilibrate(magnitudes, result.row_scales, result.column_scales);
  for (double& value : magnitudes.values) value = -std::log(value);
  Assignment best(magnitudes);

  for (Local row = 0, spare = 0; row < n; ++row) {
    if (best.column_of[row] >= 0) continue;
    if (!result.unmatched_row) result.unmatched_row = row;
    while (best.row_of[spare] >= 0) ++spare;
    best.column_of[row] = spare++;
  }
  result.columns = std::move(best.column_of);

  // Along a long chain, the prices can grow until the scalings overflow. Then only the equilibration is used.
  const auto is_moderate = [](double price) { return std::abs(price) < 30; };
  if (result.unmatched_row || !std::ranges::all_of(best.column_price, is_moderate) ||
      !std::ranges::all_of(best.row_price, is_moderate)) {
    return result;
  }
  for (Local i = 0; i < n; ++i) {
    result.row_scales[i] *= std::exp(best.row_price[i]);
    result.column_scales[i] *= std::exp(best.column_price[i]);
  }
  return result;
}

}  // namespace krait::detail
