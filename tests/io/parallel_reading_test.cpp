// Files that all ranks see, of which each reads a part.
#include <fmt/format.h>

#include "exec/runtime.hpp"
#include "support/catch.hpp"
#include "support/shared_folder.hpp"

using namespace test;

namespace {

const krait::detail::Communicator& comm() { return *krait::detail::runtime(context()).comm; }

Matrix read(const std::string& kind, const std::string& rest) {
  const SharedFolder folder;
  return krait::read_matrix<double>(context(), folder.write("A.mtx", "%%MatrixMarket matrix " + kind + "\n" + rest));
}

std::string diagonal_lines(int count) {
  std::string lines;
  for (int i = 1; i <= count; ++i) lines += fmt::format("{0} {0} 1\n", i);
  return lines;
}

}  // namespace

TEST_CASE("Every line is read once, wherever the parts meet") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  for (int padding = 0; padding < 30; ++padding) {
    CAPTURE(end, padding);
    std::string lines = "3 3 5" + end;
    for (const char* line : {"1 1 1", "", "3 1 2", "% a comment", "2 2 3", "3 1 4", " 3 3 5"}) lines += line + end;
    CHECK(holds(read("coordinate real symmetric", lines + std::string(padding, ' ')),
                dense({{1, 0, 6}, {0, 3, 0}, {6, 0, 5}})));
  }
}

TEST_CASE("A part of an array knows its place") {
  CHECK(holds(read("array real general", "2 3\n1\n2\n3\n4\n5\n6"), dense({{1, 3, 5}, {2, 4, 6}})));
  CHECK(holds(read("array real symmetric", "3 3\n1\n2\n3\n4\n5\n6\n"), dense({{1, 2, 3}, {2, 4, 5}, {3, 5, 6}})));
  Sparse skew = dense({{0, -1, -2, -3}, {1, 0, -4, -5}, {2, 4, 0, -6}, {3, 5, 6, 0}});
  for (Index i = 0; i < 4; ++i) skew(i, i) = 0;
  CHECK(holds(read("array real skew-symmetric", "4 4\n1\n2\n3\n4\n5\n6\n"), skew));
}

TEST_CASE("Repeated entries are summed in the file's order") {
  std::string lines = "1 1 1e16\n";
  for (int line = 0; line < 70000; ++line) lines += "1 1 1\n";
  CHECK(holds(read("coordinate real general", "1 1 70002\n" + lines + "1 1 -9999999999999996\n"), diagonal({4})));
}

TEST_CASE("Ranks read their own rows, and send next to nothing") {
  const std::int64_t before = comm().traffic().bytes;
  read("coordinate real general", "6000 6000 6000\n" + diagonal_lines(6000));
  CHECK(comm().allreduce(comm().traffic().bytes - before) < 6000 * 24 / 5);
}

TEST_CASE("The first fault in a file is reported with its true line", "[hard]") {
  const auto complaint = [](const std::string& symmetry, const std::string& rest) {
    return error_of([&] { read("coordinate real " + symmetry, "% a comment\n" + rest); });
  };
  const std::string lines = diagonal_lines(500);
  const std::string last = complaint("general", "500 500 501\n" + lines + "7 7 x");
  check_mentions(last, {"A.mtx:504", "'x'"});
  if (context().ranks() > 1) check_mentions(last, {fmt::format("on rank {}", context().ranks() - 1)});
  check_mentions(complaint("general", "500 500 1002\n" + lines + "0 1 1\n" + lines + "7 7 x\n"),
                 {"A.mtx:504", "start at 1"});
  check_mentions(complaint("general", "500 500 600\n" + lines), {"A.mtx:503", "600", "500"});
  check_mentions(complaint("general", "500 500 100\n" + lines), {"A.mtx:104", "100", "500"});
  check_mentions(complaint("symmetric", "500 500 502\n2 1 1\n" + lines + "1 3 1\n"), {"A.mtx:505", "both triangles"});
  check_mentions(complaint("general", "500 500 501\n" + lines + std::string(3 << 20, '1')), {"A.mtx:504", "longer"});
}
