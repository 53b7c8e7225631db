// Uses all of release 1.0's C++ interface, on 1 to 3 ranks. Every later release must pass it unedited.
// Usage: surface WRITABLE_FOLDER
#include "surface.hpp"

#include <krait/version.h>

#include <array>
#include <cstdlib>
#include <krait/mpi.hpp>

namespace surface {
namespace {

using krait::Error;
using krait::IndexSpan;
using krait::Options;

static_assert(std::is_same_v<Index, std::int64_t>);
static_assert(std::is_same_v<krait::Real<float>, float> && std::is_same_v<krait::Real<std::complex<double>>, double>);
static_assert(MemorySpace::host != MemorySpace::device);
static_assert(!krait::has_scalar<int>);

#if KRAIT_VERSION_MAJOR < 1 || KRAIT_VERSION_MINOR < 0 || KRAIT_VERSION_PATCH < 0
#error "the version is made of three numbers for the preprocessor"
#endif

// A program that was built against 1.0 may run with a later library.
void use_version() {
  CHECK(std::stoi(std::string(krait::version())) >= KRAIT_VERSION_MAJOR);
  CHECK(mentions(krait::build_view(), krait::version()));
}

void use_errors() {
  using enum Error::Kind;
  static_assert(std::is_base_of_v<std::runtime_error, Error>&& noexcept(std::declval<Error>().kind()));
  CHECK(Error("why").kind() == invalid_input);
  CHECK(std::string(Error("why").what()) == "why");
  for (const Error::Kind kind : {invalid_input, out_of_memory, not_converged, system, preconditioner_failed}) {
    CHECK(Error("why", kind).kind() == kind);
  }
}

void use_options() {
  const Options given = "first second -Count 2 -count 3 -ratio -0.5 -title 'two words' -bare -quiet off";
  CHECK(given.arguments() == std::vector<std::string>{"first", "second"});
  CHECK(given.has("bare") && given.has("-BARE") && !given.has("absent"));
  CHECK(given.integer("count", 7) == 3 && given.integer("absent", 7) == 7);
  CHECK(given.real("ratio", 7) == -0.5 && given.real("absent", 7) == 7);
  CHECK(given.text("title") == "two words" && given.text("absent").empty() && given.text("absent", "x") == "x");
  CHECK(given.flag("bare") && !given.flag("quiet", true) && !given.flag("absent") && given.flag("absent", true));
  for (const char* word : {"true", "yes", "1", "on"}) CHECK(Options().set("f", word).flag("f"));
  for (const char* word : {"false", "no", "0", "off"}) CHECK(!Options().set("f", word).flag("f", true));
  CHECK_REFUSED(given.integer("ratio", 0));
  CHECK_REFUSED(given.real("title", 0));
  CHECK_REFUSED(given.flag("title"));
  CHECK_REFUSED(Options("-title 'open").has("title"));

  Options copy = given;
  CHECK(&copy.set("count", 4).set("-ratio", 0.25).set("quiet", true).set("title", std::string("new")) == &copy);
  CHECK(copy.integer("count", 0) == 4 && copy.real("ratio", 0) == 0.25 && copy.flag("quiet"));
  CHECK(copy.text("title") == "new" && given.integer("count", 0) == 3);
  CHECK(copy.set("count", Index{1} << 40).integer("count", 0) == Index{1} << 40);
  copy = given;
  CHECK(copy.integer("count", 0) == 3);

  CHECK(mentions(krait::options_help(), "-ksp_type"));
  const Options mixed = std::string("-ksp_type cg -surface_own 1");
  CHECK_REFUSED(krait::check_options(mixed));
  CHECK(mixed.has("surface_own"));
  krait::check_options(mixed);
  CHECK_REFUSED(krait::check_options("-ksp_rtol words"));
}

void use_option_sources(const Context& context, const std::string& folder) {
  const std::string file = folder + "/surface.options";
  krait::write_text(context, "-from_file 1 # -commented 1\n-overridden 1\n", file);
  context.synchronize();
  const std::array<const char*, 7> command_line{"program", "-options_file", file.c_str(), "-overridden", "2", "-c",
                                                "3"};

  const char* inherited = std::getenv("KRAIT_OPTIONS");
  const std::string variable = inherited ? inherited : "";
  setenv("KRAIT_OPTIONS", (variable + " -b 2 -c 2").c_str(), 1);
  const Context layered(command_line.size(), command_line.data(), "-a 1 -b 1 -c 1");
  setenv("KRAIT_OPTIONS", variable.c_str(), 1);

  const Options& options = layered.options();
  CHECK(options.integer("a", 0) == 1 && options.integer("b", 0) == 2 && options.integer("c", 0) == 3);
  CHECK(options.has("from_file") && !options.has("commented") && options.integer("overridden", 0) == 2);
  CHECK_REFUSED(Options("-options_file " + folder + "/absent").has("a"));
}

void use_context(const Context& context) {
  int rank = -1, ranks = -1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  CHECK(context.rank() == rank && context.ranks() == ranks && Context::world_rank() == rank);
  CHECK(context.backend() == "cpu" || context.backend() == "cuda");
  CHECK(context.device().has_value() == (context.backend() == "cuda"));
  CHECK(!context.hardware().empty());
  CHECK(context.placement_view().empty() == (rank != 0));
  CHECK(context.log_view().empty());

  int calls = 0;
  context.agree([&] { ++calls; });
  CHECK(calls == 1);
  const auto fail_on_last_rank = [&] {
    if (rank == ranks - 1) throw std::runtime_error("the last rank's trouble");
  };
  try {
    context.agree(fail_on_last_rank);
    CHECK(false);
  } catch (const Error& error) {
    CHECK(mentions(error.what(), "the last rank's trouble"));
  }

  CHECK(Context().ranks() == ranks);
  CHECK_REFUSED(krait::check_options("-backend abacus"));
  const krait::GpuResources ignored{.device = 0,
                                    .stream = std::optional<CUstream_st*>(nullptr),
                                    .allocate = [](std::size_t, CUstream_st*) -> void* { return nullptr; },
                                    .deallocate = [](void*, std::size_t, CUstream_st*) {}};
  const std::array<const char*, 3> on_cpu{"program", "-backend", "cpu"};
  for (const Context& cpu : {Context("-backend cpu", ignored), Context(on_cpu.size(), on_cpu.data(), {}, ignored),
                             krait::join(MPI_COMM_WORLD, "-backend cpu", ignored),
                             krait::join(MPI_COMM_WORLD, on_cpu.size(), on_cpu.data(), {}, ignored)}) {
    CHECK(cpu.backend() == "cpu" && cpu.ranks() == ranks && !cpu.device() && cpu.stream() == nullptr);
  }
}

void use_communicators(const Context& context) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, context.rank() % 2, context.rank(), &half);
  const Context joined = krait::join(half);
  MPI_Comm_free(&half);
  CHECK(joined.rank() == context.rank() / 2 && joined.ranks() == (context.ranks() + 1 - context.rank() % 2) / 2);
  CHECK(Layout::from_local_size(joined, 1).size() == joined.ranks());

  const std::array<const char*, 3> command_line{"program", "-a", "2"};
  CHECK(krait::join(MPI_COMM_SELF, "-a 1").options().integer("a", 0) == 1);
  CHECK(krait::join(MPI_COMM_SELF, command_line.size(), command_line.data()).ranks() == 1);
  CHECK(krait::join(MPI_COMM_SELF, command_line.size(), command_line.data(), "-a 1").options().integer("a", 0) == 2);
}

void use_log() {
  const Context context("-log_view");
  const std::string log = context.log_view();
  CHECK(context.rank() != 0 || !log.empty());
}

template <class T>
void use_peak_memory(const Context& context) {
  constexpr std::size_t entries = 1 << 16;
  context.reset_peak_memory();
  const std::size_t held = context.peak_memory();
  CHECK(Vector<T>(Layout::from_local_size(context, entries)).norm() == 0);
  const std::size_t peak = context.peak_memory();
  CHECK(peak >= held + entries * sizeof(T));
  context.reset_peak_memory();
  CHECK(context.peak_memory() < peak);
}

void use_layouts(const Context& context) {
  const Index rank = context.rank(), ranks = context.ranks();
  const Layout even(context, order);
  CHECK(even.size() == order && even.block_size() == 1 && even.context().rank() == rank);
  CHECK(even.local_size() == order / ranks + (rank < order % ranks));
  CHECK(even.first() == rank * (order / ranks) + std::min(rank, order % ranks));
  CHECK(even.owner(even.first()) == rank && even.owner(order - 1) == ranks - 1);
  CHECK_REFUSED(even.owner(order));

  const Layout blocked(context, 2 * order, 2);
  CHECK(blocked.block_size() == 2 && blocked.first() == 2 * even.first());
  CHECK(blocked == Layout::from_local_size(context, blocked.local_size()) && blocked != even);
  CHECK(even != Layout(Context(), order));

  const Layout rising = Layout::from_local_size(context, 2 * rank, 2);
  CHECK(rising.size() == ranks * (ranks - 1) && rising.local_size() == 2 * rank && rising.block_size() == 2);
  CHECK_REFUSED(Layout::from_local_size(context, 3, 2));
}

void use_indices(const Context& context) {
  const std::vector<std::int32_t> narrow{4, -1, 0, 4};
  const std::array<std::int64_t, 2> wide{Index{1} << 40, 3};
  const int plain[] = {2, 0};
  CHECK(IndexSpan().size() == 0);
  CHECK(IndexSpan(narrow).data() == narrow.data() && IndexSpan(narrow).size() == 4);
  CHECK(IndexSpan(narrow).bytes_each() == 4 && IndexSpan(narrow)[1] == -1);
  CHECK(IndexSpan(wide).bytes_each() == 8 && IndexSpan(std::span(wide))[0] == wide[0]);
  CHECK(IndexSpan(wide.data() + 1, 1)[0] == 3 && IndexSpan(plain)[0] == 2 && IndexSpan({5, 6, 7})[2] == 7);

  const Layout layout(context, order);
  const krait::IndexMap map(layout, narrow);
  CHECK(map.layout() == layout && map.size() == 4);
  CHECK(map(0) == 4 && map(1) < 0 && map(-1) < 0);
  CHECK(map(plain) == std::vector<Index>{0, 4} && map({3, 2}) == std::vector<Index>{4, 0});
  CHECK_REFUSED(krait::IndexMap(layout, {order}).size());
}

}  // namespace
}  // namespace surface

int main(int argc, char** argv) try {
  using namespace surface;
  CHECK(Context::world_rank() == 0);
  const Context context(argc, argv);
  const std::string folder = context.options().arguments().at(0);
  use_version();
  use_errors();
  use_options();
  use_option_sources(context, folder);
  use_context(context);
  use_communicators(context);
  use_log();
  for_each_scalar([&]<class T>(T) { use_peak_memory<T>(context); });
  use_layouts(context);
  use_indices(context);
  use_algebra(context);
  use_files(context, folder);
  use_solvers(context);
  return failed_checks == 0 ? 0 : 1;
} catch (const std::exception& error) {
  // The other ranks may be waiting for this one, so MPI must not end in order.
  std::fprintf(stderr, "surface: %s\n", error.what());
  std::_Exit(1);
}
