#include "exec/event_log.hpp"

#include "support/arrays.hpp"
#include "support/catch.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::detail::Tally;

namespace {

Tally tally(const krait::Context& where, std::string_view event) {
  const auto& tallies = krait::detail::runtime(where).log->tallies();
  return tallies.contains(event) ? tallies.at(event) : Tally{};
}

}  // namespace

TEST_CASE("Without -log_view there is no log") {
  CHECK(krait::detail::device_of(context()).log() == nullptr);
  CHECK(context().log_view().empty());
  CHECK(new_context("-log_nvtx").log_view().empty());
}

TEST_CASE("-log_view counts calls, bytes, messages, copies and memory, and changes no result") {
  const std::string method = GENERATE("cg", "gmres");
  const std::string options = "-pc_type jacobi -ksp_max_it 7 -ksp_type " + method;
  const Values rhs = random_values(60);
  const std::string at_end = printed_by([&] {
    const krait::Context logged = new_context("-log_view");
    const Matrix A = distribute(tridiagonal(60), logged);
    const Vector b = distribute(rhs, A.row_layout());
    Vector x = A.right_vector();
    CHECK(krait::Solver(A, options).solve(b, x).residual_history() ==
          solve(tridiagonal(60), rhs, options).result.residual_history());
    const double vector_bytes = 8.0 * double(A.row_layout().local_size());
    const Tally whole = tally(logged, "KSPSolve"),
                step = tally(logged, method == "cg" ? "CGDirection" : "Orthogonalize");
    CHECK(whole.calls == 1);
    CHECK(step.calls == 7);
    CHECK(step.bytes == vector_bytes * (method == "cg" ? 7 * 3 : 2 * 28 + 7 * 4));
    CHECK(whole.bytes > step.bytes + tally(logged, "MatMult").bytes / 2);
    CHECK(whole.seconds > step.seconds);
    CHECK((tally(logged, "MatMult").messages >= 7) == (context().ranks() > 1));
    CHECK((whole.reductions >= 14) == (context().ranks() > 1));
    CHECK((whole.copies > 0) == (context().backend() != "cpu"));
    CHECK(double(whole.peak_memory) > 6 * vector_bytes);
    CHECK(whole.peak_memory <= logged.peak_memory());
  });
  CHECK((at_end.find("KSPSolve") != std::string::npos) == (context().rank() == 0));
}

TEST_CASE("Device arrays do not pass through the host", "[device]") {
  double of_pattern = 0, of_device_values = 0, of_host_values = 0, value_bytes = 0;
  printed_by([&] {
    const krait::Context logged = new_context("-log_view");
    const krait::Layout layout(logged, 9000);
    const krait::HostRows<double> rows = own_rows(tridiagonal(9000), layout);
    constexpr auto device = krait::MemorySpace::device;
    const UsersArray<Index> offsets(rows.offsets, device, logged), columns(rows.columns, device, logged);
    const UsersArray<double> values(rows.values, device, logged);
    Matrix::borrow(layout, {offsets.span(), columns.span(), values.span(), device}).values_changed();
    of_pattern = tally(logged, "MatSetCSR").copied_bytes;
    of_device_values = tally(logged, "MatSetValues").copied_bytes;
    Matrix(layout, {rows.offsets, rows.columns, rows.values}).set_values(rows.values);
    of_host_values = tally(logged, "MatSetValues").copied_bytes;
    value_bytes = 8.0 * double(rows.values.size());
  });
  CHECK(of_pattern < 200);  // Counts, and the columns of other ranks.
  CHECK(of_device_values == 0);
  CHECK(of_host_values == value_bytes);
}
