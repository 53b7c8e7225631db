// What a simulation code pays at each step, with its arrays in the back end's memory.
#include <unistd.h>

#include <fstream>
#include <numeric>
#include <random>

#include "bench.hpp"
#include "exec/buffer.hpp"
#include "exec/event_log.hpp"
#include "linalg/operator/linear_operator.hpp"
#include "print.hpp"

namespace bench {
namespace {

using krait::Index;
using krait::detail::Buffer;
using krait::detail::device_of;

struct Coo {
  std::vector<Index> rows, columns;
  std::vector<double> values;

  void add(Index row, Index column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
};

// Calls visit(row, column, value) for this rank's entries.
template <class Visit>
void for_entries(const Matrix& A, const Visit& visit) {
  const auto [offsets, columns, values] = A.read_rows();
  for (Index row = 0; row < A.row_layout().local_size(); ++row) {
    for (Index k = offsets[row]; k < offsets[row + 1]; ++k) visit(A.row_layout().first() + row, columns[k], values[k]);
  }
}

Coo by_rows(const Matrix& A) {
  Coo coo;
  for_entries(A, [&](Index row, Index column, double value) { coo.add(row, column, value); });
  return coo;
}

// As a finite-volume code has it: four entries for each face, and what is left of each diagonal entry.
Coo by_faces(const Matrix& A) {
  Coo coo;
  std::vector<double> row_sums(A.row_layout().local_size());
  for_entries(A, [&](Index row, Index column, double value) {
    row_sums[row - A.row_layout().first()] += value;
    if (column <= row) return;
    for (const Index i : {row, column}) {
      for (const Index j : {row, column}) coo.add(i, j, i == j ? -value : value);
    }
  });
  for (Index row = A.row_layout().first(); const double sum : row_sums) coo.add(row, row, sum), ++row;
  return coo;
}

Coo shuffled(const Matrix& A) {
  const Coo ordered = by_rows(A);
  std::vector<int> order(ordered.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(order.size()));
  Coo coo;
  for (const int k : order) coo.add(ordered.rows[k], ordered.columns[k], ordered.values[k]);
  return coo;
}

krait::MemorySpace backend_space(const krait::Context& context) {
  return context.backend() == "cpu" ? krait::MemorySpace::host : krait::MemorySpace::device;
}

template <class Item>
Buffer<Item> on_backend(const krait::Context& context, const std::vector<Item>& items) {
  return {device_of(context), std::span<const Item>(items), "the benchmark"};
}

template <class Item>
std::span<const Item> span_of(const Buffer<Item>& buffer) {
  return {buffer.data(), buffer.size()};
}

void make_ready(const Matrix& A) { krait::detail::operator_of(A)->prepare(); }

// Apart from the timing, since a log waits for each event.
double bytes_through_host(const krait::Context& context, const std::function<void()>& work) {
  krait::detail::EventLog log(device_of(context), {.view = true});
  {
    const krait::detail::Event event(device_of(context), "all");
    work();
  }
  return log.tallies().at("all").copied_bytes;
}

void print_row(const char* name, std::size_t entries, const Matrix& expected, const Matrix& A,
               const std::function<void()>& take_pattern, const std::function<void()>& take_values) {
  const krait::Context& context = expected.context();  // take_pattern may replace A.
  const auto start = [&] { take_pattern(), make_ready(A); };
  const double copied = bytes_through_host(context, start);
  const double first = seconds_of(context, start);
  const double again = median_seconds(context, [&] { take_values(), make_ready(A); });
  require_same_product(name, A, expected);
  print("| {} | {} | {} | {:.0f} | {} |\n", name, entries, microseconds(first), copied, microseconds(again));
}

void print_coo(const char* name, const Matrix& expected, const Coo& coo) {
  const krait::Context& context = expected.context();
  const auto rows = on_backend(context, coo.rows), columns = on_backend(context, coo.columns);
  const auto values = on_backend(context, coo.values);
  Matrix A(expected.row_layout());
  const auto take_values = [&] { A.set_values(span_of(values), backend_space(context)); };
  const auto take_pattern = [&] { A.set_coo_pattern({rows, columns, backend_space(context)}), take_values(); };
  print_row(name, values.size(), expected, A, take_pattern, take_values);
}

void print_borrowed(const Matrix& expected) {
  const krait::Context& context = expected.context();
  const krait::HostRows<double> rows = expected.read_rows();
  const auto offsets = on_backend(context, std::vector<int>(rows.offsets.begin(), rows.offsets.end()));
  const auto columns = on_backend(context, std::vector<int>(rows.columns.begin(), rows.columns.end()));
  const auto values = on_backend(context, rows.values);
  Matrix A(expected.row_layout());
  const auto borrow = [&] {
    A = Matrix::borrow(expected.row_layout(), {offsets, columns, span_of(values), backend_space(context)});
  };
  print_row("Borrowed CSR", values.size(), expected, A, borrow, [&] { A.values_changed(); });
}

std::size_t resident_bytes() {
  std::size_t size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

void print_memory_over_steps(const krait::Context& context) {
  const auto [model, b] = krait::gallery<double>(context, "jumps:24");
  const Coo coo = by_faces(model);
  const auto values = on_backend(context, coo.values);
  Matrix A(model.row_layout());
  A.set_coo_pattern({coo.rows, coo.columns});
  Vector x = A.right_vector();
  krait::Solver solver(A, "-ksp_rtol 1e-8 -ksp_error_if_not_converged");
  print("\n| Refresh-and-solve steps | Back-end bytes | Allocations | Resident host bytes |\n|---|---|---|---|\n");
  for (int step = 1; step <= 1000; ++step) {
    A.set_values(span_of(values), backend_space(context));
    A.shift(1 + 1.0 / step);
    (void)solver.solve(b, x);
    if (step != 1 && step != 10 && step != 1000) continue;
    const krait::detail::Device& device = device_of(context);
    print("| {} | {} | {} | {} |\n", step, device.held_bytes(), device.allocations(), resident_bytes());
  }
}

}  // namespace

void refresh_table(const krait::Context& context) {
  const std::string problem = context.backend() == "cuda" ? "jumps:200" : "jumps:100";
  Matrix A = krait::gallery<double>(context, problem).matrix;
  print("\n| {} | Entries | Pattern and values | Bytes through the host | New values |\n|---|---|---|---|---|\n",
        problem);
  print_coo("COO, by rows", A, by_rows(A));
  print_coo("COO, by faces", A, by_faces(A));
  print_coo("COO, shuffled", A, shuffled(A));
  print_borrowed(A);
  A.clear();
  print_memory_over_steps(context);
}

}  // namespace bench
