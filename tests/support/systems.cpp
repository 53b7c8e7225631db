#include "support/systems.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <random>

#include "exec/runtime.hpp"
#include "support/files.hpp"

namespace test {
namespace {
const krait::Context* shared_context = nullptr;
}

const krait::Context& context() { return *shared_context; }

void set_context(const krait::Context* context) { shared_context = context; }

krait::Context new_context(const krait::Options& options, const krait::GpuResources& gpu) {
  const std::string backend = environment("KRAIT_TEST_BACKEND");
  const std::string transport = environment("KRAIT_TEST_TRANSPORT");
  krait::Options all = krait::Options(options).set("backend", backend.empty() ? "cpu" : backend);
  if (!transport.empty() && !all.has("transport")) all.set("transport", transport);
  const std::string group_size = environment("KRAIT_TEST_GROUP_SIZE");
  if (!all.has("device_group_size")) all.set("device_group_size", group_size.empty() ? "1" : group_size);
  return krait::Context(all, gpu);
}

Sparse dense(const std::vector<Values>& rows) {
  Sparse A{std::ssize(rows), std::ssize(rows[0]), {}};
  for (Index i = 0; i < A.rows; ++i) {
    for (Index j = 0; j < A.columns; ++j) {
      if (rows[i][j] != 0) A(i, j) = rows[i][j];
    }
  }
  return A;
}

Sparse diagonal(const Values& values) {
  Sparse A{std::ssize(values), std::ssize(values), {}};
  for (Index i = 0; i < A.rows; ++i) A(i, i) = values[i];
  return A;
}

Sparse tridiagonal(Index n, double below, double on, double above) {
  Sparse A = diagonal(Values(n, on));
  for (Index i = 1; i < n; ++i) {
    A(i, i - 1) = below;
    A(i - 1, i) = above;
  }
  return A;
}

Sparse scaled(Sparse A, double factor) {
  for (auto& [place, value] : A.entries) value *= factor;
  return A;
}

Sparse grid(Index n, double wind) {
  Sparse A{n * n, n * n, {}};
  for (Index i = 0; i < A.rows; ++i) {
    A(i, i) = 4.5 + wind + double(i % 7);
    if (i % n > 0) {
      A(i, i - 1) = -1 - wind;
      A(i - 1, i) = -1;
    }
    if (i >= n) A(i, i - n) = A(i - n, i) = -1;
  }
  return A;
}

Sparse neumann(Index n) {
  Sparse A = grid(n);
  for (Index i = 0; i < A.rows; ++i) A(i, i) = 0;
  for (const auto& [place, value] : A.entries) {
    if (place.first != place.second) A(place.first, place.first) -= value;
  }
  return A;
}

Sparse saddle_point(Index n) {
  Sparse A = grid(n);
  A.rows = A.columns = n * n + n * n / 2;
  for (Index pair = 0; pair < n * n / 2; ++pair) {
    A(n * n + pair, 2 * pair) = A(2 * pair, n * n + pair) = 1;
    A(n * n + pair, 2 * pair + 1) = A(2 * pair + 1, n * n + pair) = -1 - double(pair % 3);
  }
  return A;
}

Values random_values(Index n, unsigned seed) {
  std::mt19937 bits(seed);
  Values values(n);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(bits);
  return values;
}

Values times(const Sparse& A, const Values& x) {
  std::vector<long double> y(A.rows);
  for (const auto& [place, value] : A.entries) y[place.first] += static_cast<long double>(value) * x[place.second];
  return {y.begin(), y.end()};
}

double norm(const Values& x) { return distance(x, Values(x.size())); }

double distance(const Values& x, const Values& y) {
  double total = x.size() == y.size() ? 0 : NAN;
  for (std::size_t i = 0; i < std::min(x.size(), y.size()); ++i) total = std::hypot(total, x[i] - y[i]);
  return total;
}

krait::Layout lopsided(Index size, const krait::Context& where) {
  const Index last_share = where.ranks() > 1 ? size / 3 : 0;
  const Index mine = where.rank() == 0 ? size - last_share : where.rank() == where.ranks() - 1 ? last_share : 0;
  return krait::Layout::from_local_size(where, mine);
}

krait::HostRows<double> own_rows(const Sparse& A, const krait::Layout& rows) {
  krait::HostRows<double> own{{0}};
  for (Index row = rows.first(); row < rows.first() + rows.local_size(); ++row) {
    for (auto at = A.entries.lower_bound({row, 0}); at != A.entries.end() && at->first.first == row; ++at) {
      own.columns.push_back(at->first.second);
      own.values.push_back(at->second);
    }
    own.offsets.push_back(std::ssize(own.values));
  }
  return own;
}

Matrix distribute(const Sparse& A, const krait::Layout& rows, const krait::Layout& columns) {
  const krait::HostRows<double> own = own_rows(A, rows);
  return {rows, columns, {own.offsets, own.columns, own.values}};
}

Matrix distribute(const Sparse& A, const krait::Context& where) {
  return distribute(A, {where, A.rows}, {where, A.columns});
}

Vector distribute(const Values& x, const krait::Layout& layout) {
  return {layout, std::span(x).subspan(layout.first(), layout.local_size())};
}

Values gather(const Vector& x) {
  const auto& comm = *krait::detail::runtime(x.layout().context()).comm;
  krait::detail::ItemsByRank<double> to_all;
  for (int rank = 0; rank < comm.size(); ++rank) to_all[rank] = x.local_values();
  Values whole;
  for (const auto& [rank, part] : comm.sparse_alltoall(to_all)) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

bool holds(const Matrix& matrix, const Sparse& expected) {
  const Values x = random_values(expected.columns), y = times(expected, x);
  Vector product = matrix.left_vector();
  matrix.apply(distribute(x, matrix.column_layout()), product);
  const bool multiplies = distance(gather(product), y) <= 1e-13 * norm(y);
  const krait::HostRows<double> stored = matrix.read_rows(), wanted = own_rows(expected, matrix.row_layout());
  return multiplies && matrix.nonzeros() == std::ssize(expected.entries) && stored.offsets == wanted.offsets &&
         stored.columns == wanted.columns && distance(stored.values, wanted.values) <= 1e-14 * norm(wanted.values);
}

std::string printed_by(const std::function<void()>& work) {
  const Folder folder;
  std::fflush(stdout);
  const int saved = dup(STDOUT_FILENO);
  std::FILE* file = std::fopen(folder.path("out").c_str(), "w");
  dup2(fileno(file), STDOUT_FILENO);
  std::fclose(file);
  work();
  std::fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  close(saved);
  return read_file(folder.path("out"));
}

std::string reference_path(const std::string& name) { return environment("KRAIT_REFERENCE_DATA") + "/" + name; }

std::vector<std::map<std::string, std::string>> reference_table(const std::string& name) {
  const std::vector<std::string> lines = split(read_file(reference_path(name)), '\n');
  const std::vector<std::string> headings = split(lines.at(0), '\t');
  std::vector<std::map<std::string, std::string>> rows(lines.size() - 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::vector<std::string> cells = split(lines[row + 1], '\t');
    for (std::size_t at = 0; at < cells.size(); ++at) rows[row][headings.at(at)] = cells[at];
  }
  return rows;
}

}  // namespace test
