#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>

#include "commands.hpp"

namespace {

constexpr const char* usage = R"(Usage: krait solve   MATRIX [options]  solve A x = b
       krait compare MATRIX [options]  try several methods, and rank them
       krait info    MATRIX [options]  size, symmetry, dominance, scaling, blocks, and the memory for a solve
       krait convert IN OUT [options]  write a matrix or a vector in another format
       krait --version                 the version, and the back ends and transports built in

MATRIX is a Matrix Market, Harwell-Boeing, Rutherford-Boeing or PETSc binary file: plain, in gzip, bzip2 or xz, or in a
tar or zip archive, where NAME_b.mtx is its right-hand side. Or gallery:NAME:N, a model problem on an N x N x N grid:
poisson, jumps, anisotropic, irregular, convection or elasticity; or on 24 N^3 tetrahedra: tet_diffusion,
tet_elasticity or tet_convection, with a 2 after the name for quadratic elements. Under mpirun, ranks share the rows.
An output that ends in .petsc is PETSc binary, and any other Matrix Market; a further .gz compresses it.
The exit status is 0 on success, 1 if the solve did not converge, and 2 for bad usage or input, or too little memory.

The command
  -rhs FILE
      The right-hand side, which may be a plain column of numbers; or a matrix with one in each column.
      Default: MATRIX's own, else A times ones.
  -rhs_output FILE
      For convert: write the input's own right-hand side.
  -guess FILE
      The initial guess, with as many columns. Default: zero.
  -coordinates FILE
      A row of 2 or 3 numbers for each node, with -mat_block_size to match. Gives multigrid the rigid-body modes.
  -gradient FILE
      For edge elements: the discrete gradient, with a column for each node. -coordinates then gives those nodes.
  -pmat FILE
      The matrix to build the preconditioner from. Default: MATRIX.
  -fields FILE|N,N,...
      For -pc_type fieldsplit: a column with each row's field, counted from 0; or the fields' sizes, if they stand in turn.
  -o FILE
      Write the solution.
  -json FILE
      Write the report as JSON. With -, standard output holds only the JSON.
  -svg FILE
      Draw the convergence history, or for info the sparsity pattern.
  -methods "OPTIONS; OPTIONS; ..."
      For compare: the methods to try. Default: a set that suits the matrix.
  -time_limit SECONDS
      For compare: what each method may take. Default: 10.
  -precision single|double
      The precision to compute in. Default: double.
  -complex
      Compute with complex numbers. An input file that holds them implies this, but a pipe does not.
  -repeat N
      Set up and solve N times from scratch; report the last result and the least times.
)";

cli::ExitStatus run(int argc, char** argv) {
  // Before a Context, so that it also works where MPI or the GPU does not.
  if (const std::string_view first = argc == 2 ? argv[1] : ""; first == "--version" || first == "-version") {
    fmt::print("{}", krait::build_view());
    return cli::success;
  }
  const krait::Context context(
      argc, argv, krait::Options("-mat_partitioning_type auto").set("show_progress", isatty(STDERR_FILENO) != 0));
  context.options().has("mat_partitioning_type");  // Only solves read it, and the default must draw no warning.
  cli::require_same_arguments(context);
  const std::vector<std::string>& words = context.options().arguments();
  if (context.options().flag("help") || context.options().has("h") || words == std::vector<std::string>{"help"}) {
    if (context.rank() == 0) fmt::print("{}\n{}", usage, krait::options_help());
    return cli::success;
  }
  const auto misuse = [](const std::string& cause) {
    return krait::Error(cause +
                        "; the usage is 'krait solve|compare|info MATRIX [options]' or 'krait convert IN OUT', and "
                        "'krait -help' tells more");
  };
  if (words.empty()) throw misuse("no command was given");
  const std::map<std::string, decltype(&cli::solve)> commands{
      {"solve", cli::solve}, {"compare", cli::compare}, {"info", cli::info}};
  const bool converts = words[0] == "convert";
  if (!converts && !commands.contains(words[0])) throw misuse(fmt::format("unknown command '{}'", words[0]));
  const std::size_t wanted = converts ? 3 : 2;
  if (words.size() < wanted)
    throw misuse(fmt::format("{} must follow the command, before any option", converts ? "IN and OUT" : "MATRIX"));
  if (words.size() > wanted)
    throw misuse(fmt::format("'{}' is neither an option nor an option's value", words[wanted]));
  cli::protect_inputs(context);
  return converts ? cli::convert(context, words[1], words[2]) : commands.at(words[0])(context, words[1]);
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A quota then fails a write, as a full disk does.
  try {
    return run(argc, argv);
  } catch (const krait::Error& error) {
    // Every rank has the same error.
    if (krait::Context::world_rank() == 0) std::fprintf(stderr, "krait: %s\n", error.what());
    return error.kind() == krait::Error::Kind::not_converged ? cli::not_converged : cli::bad_input;
  } catch (const std::exception& error) {
    // This rank is alone with it. Leaving without MPI_Finalize makes mpirun end the others.
    std::fprintf(stderr, "krait: %s\n", error.what());
    _exit(cli::bad_input);
  }
}
