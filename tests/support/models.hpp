// Small physical problems, and the ways in which programs write them down.
#pragma once

#include <vector>

#include "support/systems.hpp"

namespace test {

struct System {
  Sparse A;
  Values b;
};

// A problem before its boundary is imposed.
struct Model {
  Sparse K;
  Values load;
  std::map<Index, double> fixed;  // The unknowns that are prescribed, with their values.
  Index first_pressure = K.rows;
};

// An n x n plate whose rim is held at 1 to 2 times `size`. A square in its middle conducts `contrast` times better.
Model plate(Index n, double coefficient = 1, double size = 1, double contrast = 1);

// A bar of cubic cells, three unknowns to a node, that is clamped at one end. The other is moved by `pull`.
Model bar(Index length, Index width, double young = 1, double pull = 1);

// Stokes flow on a staggered n x n grid, driven by its lid, with one pressure fixed.
Model cavity(Index n, double viscosity = 1);

// Without the fixed unknowns; the others keep their order.
System eliminated(const Model& model);
System with_identity_rows(const Model& model, bool keeps_columns);
System with_penalty(const Model& model, double penalty);

System with_rows_times(System system, const Values& factors);

// By Gaussian elimination in long double, after scaling the rows.
Values dense_solution(const System& system);

double relative_error(const Values& x, const Values& exact);

}  // namespace test
