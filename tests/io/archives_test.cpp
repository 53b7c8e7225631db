#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>

#include "io/reader.hpp"
#include "support/catch.hpp"
#include "support/shared_folder.hpp"

using namespace test;

namespace {

using Files = std::vector<std::pair<std::string, std::string>>;  // Names and contents.

struct Packing {
  const char* format;
  const char* filter = nullptr;
};

const std::vector<Packing> archive_packings{{"ustar"}, {"gnutar", "gzip"}, {"pax", "bzip2"}, {"ustar", "xz"}, {"zip"}};

std::string packed(const Files& files, Packing packing = {"ustar", "gzip"}) {
  std::string bytes(1 << 22, '\0');
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_by_name(writer, packing.format);
  if (packing.filter != nullptr) archive_write_add_filter_by_name(writer, packing.filter);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  REQUIRE(archive_write_free(writer) == ARCHIVE_OK);
  return bytes.substr(0, size);
}

// The file's name tells nothing of its format.
krait::StoredSystem<double> unpack(const std::string& bytes) {
  const SharedFolder folder;
  return krait::read_system<double>(context(), folder.write("download", bytes));
}

Values unpack_vector(const std::string& bytes, Index size = 2) {
  const SharedFolder folder;
  return gather(krait::read_vector<double>({context(), size}, folder.write("download", bytes)));
}

std::string refusal_of(const std::string& bytes) {
  return error_of([&] { unpack(bytes); });
}

std::string warning_about(const Files& files) {
  return krait::detail::open_reader(Folder().write("download", packed(files)), {})->warning();
}

std::string coordinate(const std::string& rest) { return "%%MatrixMarket matrix coordinate real general\n" + rest; }
std::string array(const std::string& rest) { return "%%MatrixMarket matrix array real general\n" + rest; }

const std::string matrix_text = coordinate("2 2 2\n1 1 4\n2 2 5\n"), other_text = coordinate("2 2 1\n1 2 9\n");
const std::string rhs_text = array("2 1\n6\n7\n");
const Sparse the_matrix = diagonal({4, 5});

Files with_rhs(const std::string& rhs) { return {{"A/A.mtx", matrix_text}, {"A/A_b.mtx", rhs}}; }

}  // namespace

TEST_CASE("An archive from the SuiteSparse collection gives its matrix and its right-hand side") {
  Files files{{"A/", ""},
              {"A/README.txt", "Words.\n"},
              {"__MACOSX/A/._A.mtx", "?"},
              {"A/A_x.mtx", array("2 1\n1\n1\n")},
              {"A/A.mtx", matrix_text},
              {"A/A_Zeros.mtx", other_text},
              {"A/A_coord.mtx", array("2 2\n0\n1\n0\n1\n")},
              {"A/A_b.mtx", rhs_text}};
  if (GENERATE(false, true)) std::ranges::reverse(files);
  const std::string bytes = packed(files, GENERATE(from_range(archive_packings)));
  const auto [A, b] = unpack(bytes);
  CHECK(holds(A, the_matrix));
  CHECK(gather(b.value()) == Values{6, 7});
  CHECK(unpack_vector(bytes) == Values{6, 7});
  CHECK(warning_about(files).empty());
}

TEST_CASE("The matrix is found in archives that people make") {
  const std::string boeing = "Title\n3 1 1 1\nrua 2 2 2 0\n(3I2) (2I2) (2F4.1)\n 1 2 3\n 1 2\n 4.0 5.0\n";
  for (const Files& files :
       {Files{{"A/A_b.mtx", rhs_text}, {"A/A.rb", boeing}}, Files{{"./A_b.txt", "6\n7\n"}, {"./A", matrix_text}},
        Files{{"A_b.mtx", coordinate("2 1 2\n2 1 7\n1 1 6\n")}, {"._A.mtx", "?"}, {"A.mtx", matrix_text}},
        with_rhs(array("1 2\n6\n7\n"))}) {
    CAPTURE(files[0].first);
    const auto [A, b] = unpack(packed(files));
    CHECK(holds(A, the_matrix));
    CHECK(gather(b.value()) == Values{6, 7});
  }
  const Files pair{{"b.mtx", rhs_text}, {"K.mtx", matrix_text}};
  CHECK(holds(unpack(packed(pair)).matrix, the_matrix));
  check_mentions(warning_about(pair), {"K.mtx is read, but not b.mtx"});
  CHECK(unpack_vector(packed(pair)) == Values{6, 7});
  CHECK(unpack_vector(packed({{"b.txt", "6\n7\n"}}, {"zip"})) == Values{6, 7});
}

TEST_CASE("An archive with several matrices or none is refused, with its members") {
  check_mentions(refusal_of(packed({{"K.mtx", matrix_text}, {"M.mtx", other_text}})), {"download", "K.mtx, M.mtx"});
  check_mentions(refusal_of(packed({{"README", "Words.\n"}, {"A/A_b.mtx", rhs_text}})),
                 {"download", "no matrix", "README, A/A_b.mtx"});
  check_mentions(refusal_of(packed({}, {"zip"})), {"no matrix", "no file"});
  check_mentions(refusal_of(packed({{"indptr.npy", "\x93NUMPY"}}, {"zip"})), {"download(indptr.npy)", "load_npz"});
}

TEST_CASE("A malformed member is named, with the line") {
  check_mentions(refusal_of(packed({{"A/A.mtx", "Not found\n"}, {"A/A_Zeros.mtx", other_text}})),
                 {"download(A/A.mtx):1", "no Matrix Market file"});
  check_mentions(refusal_of(packed({{"A.mtx", coordinate("2 2 2\n1 1 4\n")}})), {"download(A.mtx):3", "promises 2"});
  check_mentions(refusal_of(packed(with_rhs(array("2 1\n6\n")))), {"download(A/A_b.mtx):3", "promises 2"});
}

TEST_CASE("Of an archive's several right-hand sides the first is the system's, and all can be read") {
  const Files files = with_rhs(array("2 2\n6\n7\n8\n9\n"));
  CHECK(gather(unpack(packed(files)).rhs.value()) == Values{6, 7});
  CHECK(unpack_vector(packed(files)) == Values{6, 7});
  check_mentions(warning_about(files), {"first of the 2 columns of A/A_b.mtx", "-rhs"});
  const SharedFolder folder;
  const std::vector<Vector> all = krait::read_vectors<double>({context(), 2}, folder.write("A.tgz", packed(files)));
  REQUIRE(all.size() == 2);
  CHECK(gather(all[1]) == Values{8, 9});
}

TEST_CASE("An archive's right-hand side that does not fit is left out, with a warning") {
  const Files files = with_rhs(array("3 1\n6\n7\n8\n"));
  CHECK_FALSE(unpack(packed(files)).rhs);
  check_mentions(warning_about(files), {"A/A_b.mtx is not read", "3 x 1", "2 rows"});
  check_mentions(error_of([&] { unpack_vector(packed(files)); }), {"has 3 entries", "2 are needed"});
}

TEST_CASE("A complex right-hand side makes an archive's system complex") {
  const SharedFolder folder;
  const std::string bytes = packed(with_rhs("%%MatrixMarket matrix array complex general\n2 1\n6 1\n7 1\n"));
  const krait::FileContents file = krait::file_contents(context(), folder.write("A.tgz", bytes));
  CHECK((file.is_complex && file.has_rhs));
}

TEST_CASE("Packed files are read where the reader must go back") {
  const Packing packing = GENERATE(Packing{"raw", "bzip2"}, Packing{"raw", "xz"}, Packing{"zip"});
  const Values values = random_values(3000);
  const Matrix written = distribute(diagonal(values));
  const SharedFolder folder;
  krait::write_system(written, distribute(values, written.row_layout()), folder.path("A.petsc"));
  const std::string amgx = coordinate(fmt::format("%%AMGX rhs\n3000 3000 1\n1 1 4\n{}\n", fmt::join(values, "\n")));
  CHECK(unpack_vector(packed({{"A", amgx}}, packing), 3000) == values);
  const auto [A, b] = unpack(packed({{"A", read_file(folder.path("A.petsc"))}}, packing));
  CHECK(holds(A, diagonal(values)));
  CHECK(gather(b.value()) == values);
}

TEST_CASE("A packed file that is cut short or damaged is refused") {
  std::string long_text = coordinate("2 2 2000\n");
  for (const double value : random_values(2000)) long_text += fmt::format("1 1 {}\n", value);
  for (const Packing& packing : archive_packings) {
    CAPTURE(packing.format, packing.filter != nullptr ? packing.filter : "");
    const bool has_checksum = packing.filter != nullptr || packing.format == std::string("zip");
    // The harm is in a member that is never parsed.
    std::string bytes = packed({{"A.mtx", matrix_text}, {"A_x.mtx", long_text}}, packing);
    check_mentions(refusal_of(bytes.substr(0, bytes.size() / 2)), {"download", "cut short"});
    if (!has_checksum) continue;
    check_mentions(refusal_of(bytes.substr(0, bytes.size() - 4)), {"download", "cut short"});
    bytes[bytes.size() / 2] ^= 1;
    check_mentions(refusal_of(bytes), {"download", "damaged"});
  }
  const std::size_t first_member = 1024;  // A block of heading, and one of data.
  check_mentions(refusal_of(packed(with_rhs(rhs_text), {"ustar"}).substr(0, first_member)), {"download", "cut short"});
  for (const char* filter : {"bzip2", "xz"}) {
    const std::string bytes = packed({{"A", long_text}}, {"raw", filter});
    check_mentions(refusal_of(bytes.substr(0, bytes.size() - 4)), {"download", filter, "cut short"});
  }
}

TEST_CASE("A compressed file may be a pipe, but an archive may not") {
  const auto through_pipe = [](const std::string& bytes) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    REQUIRE(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
    close(ends[1]);
    const std::unique_ptr<FILE, int (*)(FILE*)> closer(fdopen(ends[0], "r"), fclose);
    return krait::read_matrix<double>(context(), fmt::format("/dev/fd/{}", ends[0]));
  };
  for (const char* filter : {"gzip", "bzip2", "xz"}) {
    CHECK(holds(through_pipe(packed({{"A", matrix_text}}, {"raw", filter})), the_matrix));
  }
  check_mentions(error_of([&] { through_pipe(packed({{"A", matrix_text}})); }), {"archive", "pipe"});
}
