// Small systems that every rank holds whole, and arithmetic on them that owes nothing to the library.
#pragma once

#include <functional>
#include <krait/krait.hpp>
#include <map>
#include <string>
#include <vector>

namespace test {

using krait::Index;
using Matrix = krait::CsrMatrix<double>;
using Vector = krait::Vector<double>;
using Values = std::vector<double>;

// On the back end under test.
const krait::Context& context();
void set_context(const krait::Context* context);
krait::Context new_context(const krait::Options& options = {}, const krait::GpuResources& gpu = {});

struct Sparse {
  Index rows = 0;
  Index columns = 0;
  std::map<std::pair<Index, Index>, double> entries;

  double& operator()(Index row, Index column) { return entries[{row, column}]; }
};

// Leaves the zeros out.
Sparse dense(const std::vector<Values>& rows);
Sparse diagonal(const Values& values);
Sparse tridiagonal(Index n, double below = -1, double on = 2, double above = -1);
Sparse scaled(Sparse A, double factor);

// Five points on an n x n grid, with a diagonal that varies. It is symmetric if there is no wind.
Sparse grid(Index n, double wind = 0);

// Five points on an n x n grid, with rows that sum to zero.
Sparse neumann(Index n);

// [A B^T; B 0], with the grid's matrix for A, and a constraint for each pair of its unknowns.
Sparse saddle_point(Index n);

// In [-1, 1).
Values random_values(Index n, unsigned seed = 1);

Values times(const Sparse& A, const Values& x);
double norm(const Values& x);
double distance(const Values& x, const Values& y);

// Rank 0 owns more than its share and, on three or more ranks, rank 1 owns nothing.
krait::Layout lopsided(Index size, const krait::Context& where = context());

inline bool is_last_rank() { return context().rank() == context().ranks() - 1; }

// This rank's rows, counted from 0.
krait::HostRows<double> own_rows(const Sparse& A, const krait::Layout& rows);

Matrix distribute(const Sparse& A, const krait::Layout& rows, const krait::Layout& columns);
Matrix distribute(const Sparse& A, const krait::Context& where = context());
Vector distribute(const Values& x, const krait::Layout& layout);
Values gather(const Vector& x);

// Whether the matrix stores just these entries, zeros too, and multiplies as they do.
bool holds(const Matrix& matrix, const Sparse& expected);

// What `work` prints on this rank's standard output.
std::string printed_by(const std::function<void()>& work);

// The rows of a table in the reference data, by column name.
std::string reference_path(const std::string& name);
std::vector<std::map<std::string, std::string>> reference_table(const std::string& name);

}  // namespace test
