#include "io/shared_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <krait/io.hpp>

#include "exec/runtime.hpp"

namespace krait {
namespace detail {

SharedOutput::SharedOutput(const Context& context, std::string path) : context_(context), path_(std::move(path)) {
  context_.agree([&] {
    if (context_.rank() == 0) file_.emplace(path_);
  });
}

void SharedOutput::write(std::string_view bytes) {
  context_.agree([&] {
    if (file_) file_->write(bytes);
  });
}

void SharedOutput::write_rows(const Layout& layout, Index entries, const RowBytes& bytes_of) {
  constexpr Index batch_entries = 1 << 16;
  const Index batch_rows = std::max<Index>(1, batch_entries / (entries / std::max<Index>(layout.size(), 1) + 1));
  const auto own = [&](Index row) { return std::clamp(row, layout.first(), layout.first() + layout.local_size()); };
  StatusLine line(runtime(context_).status_line);
  for (Index first = 0; first < layout.size(); first += batch_rows) {
    if (line.due()) line.show(fmt::format("Writing {}: {}%", path_, 100 * first / layout.size()));
    ItemsByRank<char> mine;
    context_.agree([&] {
      const std::string bytes = bytes_of(own(first), own(first + batch_rows) - own(first));
      mine[0].assign(bytes.begin(), bytes.end());
    });
    const ItemsByRank<char> pieces = runtime(context_).comm->sparse_alltoall(mine);
    context_.agree([&] {
      for (const auto& [rank, piece] : pieces) file_.value().write({piece.data(), piece.size()});
    });
  }
}

void SharedOutput::commit() {
  context_.agree([&] {
    if (file_) file_->commit();
  });
}

}  // namespace detail

void write_text(const Context& context, std::string_view text, const std::string& path) {
  const detail::Turn turn(context);
  detail::SharedOutput file(context, path);
  file.write(text);
  file.commit();
}

void check_writable(const Context& context, const std::string& path) {
  const detail::Turn turn(context);
  context.agree([&] {
    if (context.rank() == 0) detail::OutputFile::check(path);
  });
}

}  // namespace krait
