// Each scalar type, paired with each vector operation, format, solver and file operation.
#include <complex>

#include "support/arrays.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

using Wide = std::complex<double>;
using WideValues = std::vector<Wide>;

template <class T>
constexpr bool is_complex = !std::is_floating_point_v<T>;

template <class T>
constexpr double epsilon = std::numeric_limits<krait::Real<T>>::epsilon();

// For a real T, the real part.
template <class T>
T narrow(Wide value) {
  if constexpr (is_complex<T>) {
    return T(value);
  } else {
    return T(value.real());
  }
}

template <class T>
WideValues random(Index n, unsigned seed) {
  const Values parts = random_values(2 * n, seed);
  WideValues values(n);
  for (Index i = 0; i < n; ++i) values[i] = narrow<T>({parts[2 * i], parts[2 * i + 1]});
  return values;
}

template <class T>
krait::Vector<T> spread(const WideValues& whole, const krait::Layout& layout) {
  std::vector<T> mine(layout.local_size());
  for (Index i = 0; i < layout.local_size(); ++i) mine[i] = narrow<T>(whole[layout.first() + i]);
  return {layout, mine};
}

template <class T>
WideValues collect(const krait::Vector<T>& x) {
  Values re, im;
  for (const Wide value : x.local_values()) {
    re.push_back(value.real());
    im.push_back(value.imag());
  }
  re = gather({x.layout(), re});
  im = gather({x.layout(), im});
  WideValues whole(re.size());
  for (std::size_t i = 0; i < re.size(); ++i) whole[i] = {re[i], im[i]};
  return whole;
}

double relative_error(const WideValues& x, const WideValues& expected) {
  double error = 0, size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::norm(x.at(i) - expected[i]);
    size += std::norm(expected[i]);
  }
  return std::sqrt(error / size);
}

// The grid's matrix. Where T is complex, each entry above the diagonal is turned by `upper`, and each below by `lower`.
template <class T>
struct Turned {
  Sparse pattern;
  Wide upper, lower;

  T at(Index i, Index j) const { return narrow<T>(pattern.entries.at({i, j}) * (i == j ? 1 : i < j ? upper : lower)); }

  krait::CsrMatrix<T> matrix(const krait::Context& where = context()) const {
    const krait::Layout layout(where, pattern.rows);
    std::vector<Index> offsets(layout.local_size() + 1), columns;
    std::vector<T> values;
    for (const auto& [place, value] : pattern.entries) {
      if (layout.owner(place.first) != where.rank()) continue;
      columns.push_back(place.second);
      values.push_back(at(place.first, place.second));
      offsets[place.first - layout.first() + 1] = std::ssize(values);
    }
    return {layout, {offsets, columns, values}};
  }

  WideValues times(const WideValues& x) const {
    WideValues y(pattern.rows);
    for (const auto& [place, value] : pattern.entries)
      y[place.first] += Wide(at(place.first, place.second)) * x[place.second];
    return y;
  }
};

template <class T>
Turned<T> hermitian() {
  return {grid(7), {0.6, 0.8}, {0.6, -0.8}};
}

template <class T>
Turned<T> general() {
  return {grid(7, 2), {0.8, 0.6}, {0.6, 0.8}};
}

// A quick build may hold fewer types.
template <class T, class Check>
void if_built(const char* name, const Check& check) {
  CAPTURE(name);
  if constexpr (krait::has_scalar<T>) check(T{});
}

template <class Check>
void for_each_scalar(const Check& check) {
  if_built<double>("double", check);
  if_built<float>("float", check);
  if_built<std::complex<double>>("complex double", check);
  if_built<std::complex<float>>("complex float", check);
}

}  // namespace

TEST_CASE("Vector operations in every scalar type") {
  for_each_scalar([]<class T>(T) {
    const Index n = 301;
    const WideValues a = random<T>(n, 1), b = random<T>(n, 2);
    const T alpha = narrow<T>({0.5, -2});
    const auto x = spread<T>(a, lopsided(n)), y = spread<T>(b, x.layout());
    auto v = x.clone();
    v.axpy(alpha, y);
    v.pointwise_multiply(v, x);
    v.multi_axpy({alpha, T{2}}, {x, y});
    v.pointwise_divide(v, y);
    v.scale(alpha);
    WideValues expected(n);
    Wide dot = 0, sum = 0;
    double one_norm = 0, square = 0;
    for (Index i = 0; i < n; ++i) {
      expected[i] = ((a[i] + Wide(alpha) * b[i]) * a[i] + Wide(alpha) * a[i] + 2.0 * b[i]) / b[i] * Wide(alpha);
      dot += std::conj(a[i]) * b[i];
      sum += a[i];
      one_norm += std::abs(a[i]);
      square += std::norm(a[i]);
    }
    CHECK(relative_error(collect(v), expected) < 20 * epsilon<T>);
    CHECK(relative_error({x.dot(y), x.multi_dot({x, y}).at(1), x.sum()}, {dot, dot, sum}) < 100 * epsilon<T>);
    CHECK(near(x.norm(krait::VectorNorm::one), one_norm, 20 * epsilon<T>));
    v.copy_from(x);
    v.scale(T(krait::Real<T>(1e30)));
    CHECK(near(v.norm(), 1e30 * std::sqrt(square), 20 * epsilon<T>));
  });
}

TEST_CASE("Every format in every scalar type") {
  const std::string format = GENERATE("diagonals", "sliced", "teams", "csr");
  const krait::Context where = new_context("-mat_spmv_format " + format);
  for_each_scalar([&]<class T>(T) {
    for (const Turned<T>& A : {hermitian<T>(), general<T>()}) {
      CAPTURE(format, A.upper);
      const auto matrix = A.matrix(where);
      const WideValues x = random<T>(matrix.rows(), 1);
      auto y = matrix.left_vector();
      matrix.apply(spread<T>(x, y.layout()), y);
      CHECK(relative_error(collect(y), A.times(x)) < 4 * epsilon<T>);
    }
  });
}

TEST_CASE("Hermitian and symmetric are told apart") {
  for_each_scalar([]<class T>(T) {
    const auto matrix = hermitian<T>().matrix();
    CHECK(matrix.properties().hermitian);
    CHECK(matrix.properties().symmetric == !is_complex<T>);
    check_mentions(krait::Solver(matrix).view(), {"type: cg", "upper diagonals"});

    const auto symmetric = Turned<T>{grid(7), {0.6, 0.8}, {0.6, 0.8}}.matrix();
    CHECK(symmetric.properties().symmetric);
    CHECK(symmetric.properties().hermitian == !is_complex<T>);
    CHECK(krait::Solver(symmetric).ksp_type() == (is_complex<T> ? "gmres" : "cg"));
  });
}

TEST_CASE("Every solver in every scalar type") {
  std::vector<std::string> solvers = all_solvers();
  for (const std::string more : {"mgs", "cgs_lagged", "cgs -ksp_orthogonalization_cgs_refinement_type refine_always"}) {
    solvers.push_back("-ksp_type gmres -pc_type jacobi -ksp_gmres_restart 5 -ksp_orthogonalization " + more);
  }
  solvers.emplace_back("");
  const std::string options = GENERATE_COPY(from_range(solvers));
  for_each_scalar([&]<class T>(T) {
    CAPTURE(options);
    const bool needs_real_spectrum = needs_symmetry(options) || uses(options, {"chebyshev", "ksp"});
    const Turned<T> A = needs_real_spectrum ? hermitian<T>() : general<T>();
    const auto matrix = fit_for(options, A.matrix());
    const WideValues b = random<T>(matrix.rows(), 1);
    const double rtol = 1000 * epsilon<T>;
    auto x = matrix.right_vector();
    const krait::Result result =
        krait::Solver(matrix, krait::Options(options).set("ksp_rtol", rtol)).solve(spread<T>(b, x.layout()), x);
    const double residual = relative_error(A.times(collect(x)), b);
    CHECK(result.reason() == krait::Reason::converged_rtol);
    CHECK(result.iterations() < (uses(options, {"richardson", "chebyshev", "lsqr"}) ? 150 : 49));
    CHECK(residual < 5 * rtol);
    CHECK(std::abs(result.relative_residual() - residual) < 0.05 * residual + 2 * epsilon<T>);
  });
}

TEST_CASE("Several right-hand sides in every scalar type") {
  for_each_scalar([]<class T>(T) {
    const Turned<T> A = hermitian<T>();
    const auto matrix = A.matrix();
    std::vector<krait::Vector<T>> b, x;
    for (int k = 0; k < 4; ++k) {
      b.push_back(spread<T>(random<T>(matrix.rows(), k), matrix.row_layout()));
      x.push_back(matrix.right_vector());
    }
    const double rtol = 1000 * epsilon<T>;
    (void)krait::Solver(matrix, krait::Options("-pc_type gamg -pc_gamg_coarse_eq_limit 12").set("ksp_rtol", rtol))
        .solve(b, x);
    for (int k = 0; k < 4; ++k) CHECK(relative_error(A.times(collect(x[k])), random<T>(matrix.rows(), k)) < 5 * rtol);
  });
}

TEST_CASE("The form is seen through in every scalar type") {
  const std::string form = GENERATE("penalty", "identity rows", "scaled rows");
  const std::string method = GENERATE("", "-ksp_type gmres -pc_type ilu");
  CAPTURE(form, method);
  for_each_scalar([&]<class T>(T) {
    Turned<T> A = hermitian<T>();
    for (auto& [place, value] : A.pattern.entries) {
      const auto [row, column] = place;
      if (form == "penalty" && row < 7 && row == column) value = 1e20;
      if (form == "identity rows") value = row >= 7 ? 1e-9 * value : row == column ? 1 : 0;
      if (form == "scaled rows" && row % 3 == 0) value *= -1e8;
    }
    const WideValues expected = random<T>(49, 1);
    const krait::CsrMatrix<T> matrix = A.matrix();
    krait::Vector<T> x = matrix.right_vector();
    const krait::Result result = krait::Solver(matrix, method).solve(spread<T>(A.times(expected), x.layout()), x);
    CHECK(result.converged());
    CHECK(relative_error(collect(x), expected) < 1e-4);
    if (method.empty()) check_mentions(result.options(), {"-ksp_type cg"});
  });
}

TEST_CASE("A tolerance below the precision is a failure that says so") {
  for_each_scalar([]<class T>(T) {
    const auto matrix = hermitian<T>().matrix();
    auto x = matrix.right_vector();
    const krait::Result result = krait::Solver(matrix, krait::Options().set("ksp_rtol", epsilon<T> / 100))
                                     .solve(spread<T>(random<T>(49, 1), x.layout()), x);
    CHECK_FALSE(result.converged());
    check_mentions(result.explanation(), {"rounding"});
  });
}

TEST_CASE("Files in every scalar type") {
  const Folder folder;
  const std::string path =
      folder.write("A.mtx", "%%MatrixMarket matrix coordinate complex Hermitian\n2 2 2\n1 1 3 0\n2 1 1 -2\n");
  const std::string huge = folder.write("b.mtx", "%%MatrixMarket matrix array real general\n1 1\n1e39\n");
  CHECK(krait::file_contents(context(), path).is_complex);
  CHECK_FALSE(krait::file_contents(context(), huge).is_complex);
  for_each_scalar([&]<class T>(T) {
    const auto x = spread<T>(random<T>(50, 1), {context(), 50});
    krait::write_vector(x, folder.path("x.mtx"));
    CHECK(collect(krait::read_vector<T>(x.layout(), folder.path("x.mtx"))) == collect(x));
    if (epsilon < T >> 1e-10) {
      check_mentions(error_of([&] { krait::read_vector<T>({context(), 1}, huge); }), {"b.mtx:3", "single precision"});
    }
    if (!is_complex<T>)
      return check_mentions(error_of([&] { krait::read_matrix<T>(context(), path); }), {"A.mtx", "complex"});
    const auto A = krait::read_matrix<T>(context(), path);
    auto y = A.left_vector();
    A.apply(spread<T>({1, 10}, y.layout()), y);
    CHECK(collect(y) == WideValues{{13, 20}, {1, -2}});
  });
}

TEST_CASE("A complex device array that libraries could not read is refused", "[device]") {
  if constexpr (krait::has_scalar<std::complex<double>>) {
    const UsersArray<double> parts(Values(5, 0), krait::MemorySpace::device);
    const auto borrow_from = [&](int part) {
      auto* entries = reinterpret_cast<std::complex<double>*>(&parts.span()[part]);
      krait::Vector<std::complex<double>>::borrow(krait::Layout::from_local_size(context(), 2), entries,
                                                  krait::MemorySpace::device);
    };
    CHECK_NOTHROW(borrow_from(0));
    check_mentions(error_of([&] { borrow_from(1); }), {"aligned to the 16 bytes"});
  }
}
