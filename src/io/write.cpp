#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <krait/io.hpp>
#include <optional>

#include "exec/runtime.hpp"
#include "exec/scalar_list.hpp"
#include "io/output_file.hpp"
#include "linalg/public_values.hpp"

namespace krait {

// Rank 0 takes the rows in order, a batch at a time, from whichever ranks own them.
template <class T>
void write_vector(const Vector<T>& x, const std::string& path) {
  using namespace detail;
  constexpr Index batch_rows = 1 << 18;
  const Layout& layout = x.layout();
  const Communicator& comm = *runtime(layout.context()).comm;
  StatusLine line(runtime(layout.context()).status_line);
  std::optional<OutputFile> file;
  std::vector<T> values;
  comm.agree([&] {
    values = x.local_values();
    if (comm.rank() != 0) return;
    file.emplace(path);
    file->write(
        fmt::format("%%MatrixMarket matrix array {} general\n{} 1\n", is_complex<T> ? "complex" : "real", x.size()));
  });
  const auto own = [&](Index row) {
    return values.begin() + std::clamp<Index>(row - layout.first(), 0, std::ssize(values));
  };
  for (Index first = 0; first < x.size(); first += batch_rows) {
    if (line.due()) line.show(fmt::format("Writing {}: {}%", path, 100 * first / x.size()));
    const Mail<T> pieces = comm.deliver(Mail<T>{{0, std::vector<T>(own(first), own(first + batch_rows))}});
    comm.agree([&] {
      // fmt prints the fewest digits that read back exactly.
      std::string text;
      for (const auto& [rank, piece] : pieces) {
        for (const T value : piece) {
          if constexpr (is_complex<T>) {
            fmt::format_to(std::back_inserter(text), "{} {}\n", value.real(), value.imag());
          } else {
            fmt::format_to(std::back_inserter(text), "{}\n", value);
          }
        }
      }
      if (file) file->write(text);
    });
  }
  comm.agree([&] {
    if (file) file->commit();
  });
}

#define KRAIT_INSTANTIATE(T) template void write_vector(const Vector<T>&, const std::string&);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
