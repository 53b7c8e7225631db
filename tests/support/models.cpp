#include "support/models.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace test {
namespace {

void add_spring(Sparse& K, Index i, Index j, double stiffness) {
  K(i, i) += stiffness, K(j, j) += stiffness;
  K(i, j) -= stiffness, K(j, i) -= stiffness;
}

// Of a unit cube with trilinear shapes, for Young's modulus 1 and Poisson's ratio 0.3. Bit k of a corner is its place
// along axis k.
std::array<std::array<double, 24>, 24> cube_stiffness() {
  constexpr double lame = 0.3 / 1.3 / 0.4, shear = 0.5 / 1.3;
  const auto slopes = [](int a, int i, int b, int j) {  // The integral of d_i N_a d_j N_b.
    double product = 1;
    for (int k = 0; k < 3; ++k) {
      const double of_a = (a >> k & 1) * 2 - 1, of_b = (b >> k & 1) * 2 - 1;
      product *= k == i && k == j ? of_a * of_b
                 : k == i         ? of_a / 2
                 : k == j         ? of_b / 2
                 : of_a == of_b   ? 1. / 3
                                  : 1. / 6;
    }
    return product;
  };
  std::array<std::array<double, 24>, 24> K{};
  for (int row = 0; row < 24; ++row) {
    for (int column = 0; column <= row; ++column) {
      const int a = row / 3, i = row % 3, b = column / 3, j = column % 3;
      const double laplacian = slopes(a, 0, b, 0) + slopes(a, 1, b, 1) + slopes(a, 2, b, 2);
      K[row][column] = K[column][row] =
          lame * slopes(a, i, b, j) + shear * (slopes(a, j, b, i) + (i == j ? laplacian : 0));
    }
  }
  return K;
}

}  // namespace

Model plate(Index n, double coefficient, double size, double contrast) {
  Model model{{n * n, n * n, {}}, Values(n * n), {}};
  const auto is_inside = [n](Index i) { return std::min(i / n, i % n) >= n / 3 && std::max(i / n, i % n) < 2 * n / 3; };
  for (Index i = 0; i < n * n; ++i) {
    for (const Index j : {i % n > 0 ? i - 1 : -1, i - n}) {
      if (j >= 0) add_spring(model.K, i, j, coefficient * (is_inside(i) && is_inside(j) ? contrast : 1));
    }
    const Index row = i / n, column = i % n;
    if (std::min(row, column) == 0 || std::max(row, column) == n - 1)
      model.fixed[i] = size * (1 + double(row) / double(n - 1));
  }
  return model;
}

Model bar(Index length, Index width, double young, double pull) {
  const Index side = width + 1, rows = 3 * (length + 1) * side * side;
  Model model{{rows, rows, {}}, Values(rows), {}};
  const auto cube = cube_stiffness();
  for (Index cell = 0; cell < length * width * width; ++cell) {
    const Index first = (cell / width / width * side + cell / width % width) * side + cell % width;
    const auto unknown = [&](int k) {
      return 3 * (first + (k / 3 & 1) * side * side + (k / 6 & 1) * side + k / 12) + k % 3;
    };
    for (int k = 0; k < 24 * 24; ++k) model.K(unknown(k / 24), unknown(k % 24)) += young * cube[k / 24][k % 24];
  }
  for (Index i = 0; i < 3 * side * side; ++i) {
    model.fixed[i] = 0;
    if (i % 3 == 2) model.fixed[rows - 3 * side * side + i] = pull;
  }
  return model;
}

Model cavity(Index n, double viscosity) {
  const Index faces = n * (n + 1), rows = 2 * faces + n * n;
  Model model{{rows, rows, {}}, Values(rows), {{rows - 1, 0.0}}, 2 * faces};
  for (Index i = 0; i < 2 * faces; ++i) {
    const bool is_horizontal = i < faces;
    const Index along = i % faces / n, across = i % n;  // The face's place along its own direction, and across it.
    if (along > 0) add_spring(model.K, i, i - n, viscosity);
    if (across > 0) add_spring(model.K, i, i - 1, viscosity);
    if (along == 0 || along == n || across == 0 || across == n - 1) model.K(i, i) += 2 * viscosity;
    if (along == 0 || along == n) model.fixed[i] = 0;
    if (along > 0 && along < n && across == n - 1 && is_horizontal) model.load[i] = 2 * viscosity;
    for (const Index cell : {along - 1, along}) {
      const Index pressure = 2 * faces + (is_horizontal ? cell * n + across : across * n + cell);
      if (cell >= 0 && cell < n) model.K(i, pressure) = model.K(pressure, i) = cell == along ? 1 : -1;
    }
  }
  return model;
}

System eliminated(const Model& model) {
  const System whole = with_identity_rows(model, false);
  std::vector<Index> number(model.K.rows, -1);
  System system;
  for (Index i = 0; i < model.K.rows; ++i) {
    if (model.fixed.contains(i)) continue;
    number[i] = system.A.rows++;
    system.b.push_back(whole.b[i]);
  }
  system.A.columns = system.A.rows;
  for (const auto& [place, value] : model.K.entries) {
    if (number[place.first] >= 0 && number[place.second] >= 0)
      system.A(number[place.first], number[place.second]) = value;
  }
  return system;
}

// The zeros stay in the pattern, as they do in PETSc.
System with_identity_rows(const Model& model, bool keeps_columns) {
  System system{model.K, model.load};
  for (auto& [place, value] : system.A.entries) {
    const auto [row, column] = place;
    const bool moves_to_b = !keeps_columns && model.fixed.contains(column);
    if (moves_to_b) system.b[row] -= value * model.fixed.at(column);
    if (moves_to_b || model.fixed.contains(row)) value = 0;
  }
  for (const auto& [i, value] : model.fixed) system.A(i, i) = 1, system.b[i] = value;
  return system;
}

System with_penalty(const Model& model, double penalty) {
  System system{model.K, model.load};
  for (const auto& [i, value] : model.fixed) system.A(i, i) += penalty, system.b[i] += penalty * value;
  return system;
}

System with_rows_times(System system, const Values& factors) {
  for (auto& [place, value] : system.A.entries) value *= factors[place.first];
  for (Index i = 0; i < system.A.rows; ++i) system.b[i] *= factors[i];
  return system;
}

Values dense_solution(const System& system) {
  using Row = std::vector<long double>;
  const Index n = system.A.rows;
  std::vector<Row> rows(n, Row(n + 1));
  Values sizes(n);
  for (const auto& [place, value] : system.A.entries) sizes[place.first] += std::abs(value);
  for (const auto& [place, value] : system.A.entries)
    rows[place.first][place.second] = static_cast<long double>(value) / sizes[place.first];
  for (Index i = 0; i < n; ++i) rows[i][n] = static_cast<long double>(system.b[i]) / sizes[i];

  for (Index k = 0; k < n; ++k) {
    std::swap(rows[k], *std::ranges::max_element(rows.begin() + k, rows.end(), {},
                                                 [k](const Row& row) { return std::abs(row[k]); }));
    const long double* pivot_row = rows[k].data();
    for (Index i = k + 1; i < n; ++i) {
      long double* row = rows[i].data();
      const long double factor = row[k] / pivot_row[k];
      for (Index j = k; factor != 0 && j <= n; ++j) row[j] -= factor * pivot_row[j];
    }
  }
  Row x(n);
  for (Index i = n; i-- > 0;) {
    long double rest = rows[i][n];
    for (Index j = i + 1; j < n; ++j) rest -= rows[i][j] * x[j];
    x[i] = rest / rows[i][i];
  }
  return {x.begin(), x.end()};
}

double relative_error(const Values& x, const Values& exact) { return distance(x, exact) / norm(exact); }

}  // namespace test
