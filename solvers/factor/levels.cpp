#include "solvers/factor/levels.hpp"

#include <algorithm>
#include <queue>
#include <utility>

#include "core/progress.hpp"

namespace krait::detail {
namespace {

// Level-of-fill ILU (Saad, Iterative Methods for Sparse Linear Systems, section 10.3). A's entries have level 0.
// Eliminating (i, k) with (k, j) creates (i, j) at level(i, k) + level(k, j) + 1, which is kept up to level `most`.
HostPattern filled(const HostPattern& A, int most) {
  Progress::stage("Finding the levels of fill");
  HostPattern F;
  std::vector<int> levels, level_in_row(A.rows(), -1);
  std::vector<Offset> upper_start(A.rows());
  std::priority_queue<Local, std::vector<Local>, std::greater<>> waiting;
  for (Local row = 0; row < A.rows(); ++row) {
    const auto offer = [&](Local column, int level) {
      if (level_in_row[column] < 0) waiting.push(column);
      if (level_in_row[column] < 0 || level < level_in_row[column]) level_in_row[column] = level;
    };
    Progress::check();
    offer(row, 0);
    for (const Local column : A.row(row)) offer(column, 0);
    while (!waiting.empty()) {
      const Local column = waiting.top();
      waiting.pop();
      const int level = std::exchange(level_in_row[column], -1);
      F.columns.push_back(column);
      levels.push_back(level);
      if (column == row) upper_start[row] = checked_count(std::ssize(F.columns));
      if (column >= row || level >= most) continue;
      for (Offset k = upper_start[column]; k < F.offsets[column + 1]; ++k) {
        if (levels[k] < most - level) offer(F.columns[k], level + levels[k] + 1);
      }
    }
    F.end_row();
  }
  return F;
}

}  // namespace

HostMatrix<Offset> with_fill(const HostMatrix<Offset>& A, int levels, bool is_symmetric) {
  HostMatrix<Offset> F{is_symmetric ? filled(symmetrised(A), levels) : filled(A, levels)};
  F.values.assign(F.columns.size(), -1);
  for (Local row = 0; row < A.rows(); ++row) {
    for (Offset k = A.offsets[row], to = F.offsets[row]; k < A.offsets[row + 1]; ++k) {
      while (F.columns[to] != A.columns[k]) ++to;
      F.values[to] = A.values[k];
    }
  }
  return F;
}

}  // namespace krait::detail
