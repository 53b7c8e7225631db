#include <csignal>
#include <cstdlib>

#include "comm/scotch.hpp"
#include "exec/runtime.hpp"
#include "linalg/partition/graph_cut.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

krait::Context with_partitioning(const std::string& type) { return new_context("-mat_partitioning_type " + type); }

std::vector<std::string> types() {
  std::vector<std::string> all{"nonzeros"};
  if (krait::detail::can_partition_graphs()) all.emplace_back("metis");
  if (krait::detail::can_partition_in_parallel()) all.emplace_back("ptscotch");
  return all;
}

// A grid in a numbering that scatters its neighbours.
Sparse scattered(double wind = 0, Index n = 20) {
  const Index size = n * n;
  Sparse A{size, size, {}};
  for (const auto& [place, value] : grid(n, wind).entries)
    A(place.first * 173 % size, place.second * 173 % size) = value;
  return A;
}

// The same, with far more entries in its first rows.
Sparse uneven(double wind = 0) {
  Sparse A = scattered(wind);
  for (Index i = 0; i < 30L * 30; ++i) A(i / 30, i % 30) += 0.001;
  return A;
}

Index number_after(const std::string& text, const std::string& words) {
  return std::stol(text.substr(text.find(words) + words.size()));
}

}  // namespace

TEST_CASE("A repartitioned solve keeps b and x in the user's order, and follows the matrix", "[messages]") {
  const krait::Context where = with_partitioning(GENERATE(from_range(types())));
  const std::string options = GENERATE("-pc_type gamg", "-pc_type fieldsplit -ksp_initial_guess_nonzero");
  Sparse now = uneven(1);
  Matrix A = fit_for(options, distribute(now, where));
  krait::Solver solver(A, options + " -ksp_rtol 1e-10");
  const Values expected = random_values(now.rows);
  Vector x = A.right_vector();
  const auto check = [&] {
    CHECK(solver.solve(distribute(times(now, expected), x.layout()), x).converged());
    CHECK(distance(gather(x), expected) < 1e-8);
  };
  check();
  A.scale(3);
  now = scaled(now, 3);
  check();
  if (where.rank() == 0) A.add(0, 399, 0.5);
  A.assemble();
  now(0, 399) += 0.5;
  check();
}

TEST_CASE("One split evens out the nonzeros, and the other also cuts the ghosts") {
  Sparse A = uneven();
  const auto view = [&](const std::string& type) {
    return krait::Solver(distribute(A, with_partitioning(type)), "-pc_type jacobi").view();
  };
  check_mentions(view("nonzeros"), {"Partitioning: nonzeros"});
  if (!krait::detail::can_partition_graphs()) check_mentions(error_of([&] { view("metis"); }), {"without METIS"});
  if (context().ranks() == 1) return;
  const double share = double(A.entries.size()) / context().ranks();
  CHECK(number_after(view("even"), "has at most ") > 1.2 * share);
  for (const std::string& type : types()) CHECK(number_after(view(type), "has at most ") < 1.07 * share);
  A = scattered();  // Where a partitioner cuts the dense rows depends on its version.
  for (const std::string& type : types()) {
    if (type != "nonzeros")
      CHECK(number_after(view(type), "of them, and ") < number_after(view("even"), "of them, and ") / 4);
  }
}

TEST_CASE("The automatic partitioning moves only a large matrix with more ghosts than rows") {
  const auto is_moved = [](const Sparse& A) {
    const std::string view = krait::Solver(distribute(A, with_partitioning("auto")), "-pc_type jacobi").view();
    return view.find("Partitioning: ptscotch") != std::string::npos;
  };
  CHECK_FALSE(is_moved(scattered()));
  if (context().ranks() != 3) return;  // On two, a rank cannot have more ghosts than rows.
  CHECK_FALSE(is_moved(grid(224)));
  CHECK(is_moved(scattered(0, 224)) == krait::detail::can_partition_in_parallel());
}

TEST_CASE("METIS leaves the program's signal handlers and random numbers as they were") {
  struct sigaction own {
  }, before{}, after{};
  own.sa_sigaction = [](int, siginfo_t*, void*) {};
  own.sa_flags = SA_SIGINFO;
  sigaction(SIGTERM, &own, &before);
  // NOLINTBEGIN(cert-*, concurrency-*, misc-predictable-rand, bugprone-random-generator-seed)
  std::srand(7);
  const int expected = std::rand();
  std::srand(7);
  const std::string error = error_of([] {
    const std::vector<int> order = krait::detail::nested_dissection(std::vector{0, 1, 3, 4}, std::vector{1, 0, 2, 1});
    throw krait::Error(std::to_string(order.size()) + " nodes");
  });
  CHECK(std::rand() == expected);
  // NOLINTEND(cert-*, concurrency-*, misc-predictable-rand, bugprone-random-generator-seed)
  sigaction(SIGTERM, &before, &after);
  check_mentions(error, {krait::detail::can_partition_graphs() ? "3 nodes" : "without METIS"});
  CHECK(after.sa_sigaction == own.sa_sigaction);
  CHECK((after.sa_flags & (SA_SIGINFO | SA_RESETHAND)) == SA_SIGINFO);
}

TEST_CASE("Nodes, null spaces and the numbers of rows survive a repartitioning") {
  const krait::Context where = with_partitioning(GENERATE(from_range(types())));
  const auto iterations = [](const krait::Context& on) {
    const auto [A, b] = krait::gallery<double>(on, "elasticity:7");
    Vector x = A.right_vector();
    return krait::Solver(A, "-pc_type gamg -ksp_rtol 1e-8").solve(b, x).iterations();
  };
  CHECK(iterations(where) <= iterations(context()) + 3);

  Sparse spoilt = uneven();
  const auto explanation = [&](const Values& b) {
    const Matrix A = distribute(spoilt, where);
    Vector x = A.right_vector();
    return krait::Solver(A, "-pc_type sor").solve(distribute(b, x.layout()), x).explanation();
  };
  Values b(400, 1);
  b[201] = NAN;
  check_mentions(explanation(b), {"right-hand side", "row 201"});
  spoilt(333, 333) = 0;
  check_mentions(explanation(Values(400, 1)), {"row 333"});
  spoilt(77, 77) = NAN;
  check_mentions(explanation(Values(400, 1)), {"matrix", "row 77"});

  const Matrix tiny = distribute(tridiagonal(2), where);
  Vector x = tiny.right_vector();
  CHECK(krait::Solver(tiny).solve(distribute({1, 1}, x.layout()), x).converged());
}

TEST_CASE("A file can be split by its nonzeros") {
  const Folder folder;
  const Sparse A = uneven();
  krait::write_matrix(distribute(A), folder.path("A.mtx"));
  const Matrix read = krait::read_matrix<double>(with_partitioning("nonzeros"), folder.path("A.mtx"));
  CHECK(holds(read, A));
  CHECK(double(read.read_rows().values.size()) < 1.05 * double(A.entries.size()) / context().ranks());
}
