// Reads Matrix Market files, with AmgX's additions, and plain columns of numbers.
#include <algorithm>
#include <exception>
#include <filesystem>

#include "core/fail.hpp"
#include "io/market_lines.hpp"

namespace krait::detail {
namespace {

// One thread's chunk of text, small enough to stay in a core's cache along with its parsed entries.
constexpr Index stretch_bytes = 1 << 18;
constexpr std::size_t least_for_a_thread = 256;

class MatrixMarketReader final : public Reader {
 public:
  MatrixMarketReader(InputFile file, const ReadRequest& request)
      : lines_(std::move(file)),
        body_{lines_.file().name(), read_heading(lines_, request.plain_length), request.largest},
        heading_lines_(lines_.number()),
        first_byte_(lines_.position()),
        stretches_(request.threads),
        batches_(request.threads) {}

  FileContents contents() const override {
    const MarketHeader& file = body_.heading;
    return {file.rows,
            file.columns,
            file.block_size,
            file.is_complex,
            file.is_vector || (file.is_array && file.columns == 1),
            file.has_rhs};
  }

  bool can_be_split() const override { return !lines_.file().is_compressed(); }

  Extent choose_part(int part, int parts) override {
    const Index start = first_byte_, length = std::max<Index>(Index(std::filesystem::file_size(body_.path)) - start, 0);
    first_byte_ = start + start_of_part(length, part, parts);
    end_byte_ = start + start_of_part(length, part + 1, parts);
    return count();
  }

  void start_part(std::span<const Extent> parts, int part) override {
    Index lines_before = heading_lines_, found = 0;
    for (int at = 0; at < std::ssize(parts); ++at) {
      if (at < part) lines_before += parts[at].lines, read_ += parts[at].entries;
      found += parts[at].entries;
    }
    body_.has_length_lines = body_.heading.vectors() > 0 && found == body_.entry_lines() + body_.heading.vectors();
    expected_ = read_ + parts[part].entries;
    lines_before_ = lines_before;
  }

  Batches read() override {
    if (body_.heading.vectors() > 0 && !expected_) count_whole_file();
    if (const auto before = std::exchange(lines_before_, std::nullopt)) lines_.confine(first_byte_, end_byte_, *before);
    const int count = share_out(lines_.next_lines(stretch_bytes * std::ssize(stretches_)));
#pragma omp parallel for num_threads(std::max(count, 1))
    for (int at = 0; at < count; ++at) stretches_[at].extent = extent_of(stretches_[at].text);
    for (Stretch& stretch : std::span(stretches_).first(count)) {
      stretch.before = {lines_.number(), read_};
      lines_.count_lines(stretch.extent.lines);
      read_ += stretch.extent.entries;
    }
#pragma omp parallel for num_threads(std::max(count, 1))
    for (int at = 0; at < count; ++at) {
      const NoTraps no_traps;
      parse(stretches_[at], batches_[at]);
    }
    for (const Stretch& stretch : std::span(stretches_).first(count)) {
      if (stretch.fault) std::rethrow_exception(stretch.fault);
      findings_ += stretch.findings;
    }
    findings_.last += {lines_.number()};
    return std::span(batches_).first(count);
  }

  double fraction_read() const override { return double(read_) / double(expected_.value_or(body_.entry_lines()) + 1); }

  Findings findings() const override { return findings_; }

  void judge(const Findings& all) const override {
    // Mirroring both triangles would double every entry off the diagonal.
    if (const Index line = std::max(all.first_lower.value, all.first_upper.value); line < top<Index>) {
      fail(
          "{}:{}: the file has entries in both triangles, though its banner promises one; if it is whole, write "
          "'general'",
          body_.path, line);
    }
    const Index wanted = body_.entry_lines(), appendix = wanted - body_.heading.entries;
    if (all.entries == wanted) return;
    const std::string place = fmt::format("{}:{}", body_.path, std::min(all.first_surplus.value, all.last.value));
    if (body_.heading.is_plain) {
      fail("{}: sizes disagree: the vector has {} entries, and {} are needed", place, all.entries, wanted);
    }
    fail("{}: the size line promises {} entries{}, but the file has {}", place, body_.heading.entries,
         appendix > 0 ? fmt::format(", and AmgX's line {} more", appendix) : "", all.entries);
  }

 private:
  struct Stretch {
    std::string_view text;
    Extent extent, before;
    Findings findings;
    std::exception_ptr fault;
  };

  Extent count() {
    Extent extent;
    try {
      lines_.confine(first_byte_, end_byte_, 0);
      for (std::string_view text; !(text = lines_.next_lines(stretch_bytes)).empty();) {
        const Extent more = extent_of(text);
        extent = {extent.lines + more.lines, extent.entries + more.entries};
      }
    } catch (const Error&) {
      return extent;  // The second pass hits the same error, and can report its line number.
    }
    return extent;
  }

  // Whether AmgX's vectors start with a length line can only be told from the total number of lines.
  void count_whole_file() {
    if (!std::filesystem::is_regular_file(lines_.file().path()))
      fail("{}: a file with AmgX's vectors cannot be a pipe", body_.path);
    const Extent all = count();
    start_part({&all, 1}, 0);
  }

  int share_out(std::string_view text) {
    const std::size_t share = std::max<std::size_t>(text.size() / stretches_.size(), least_for_a_thread);
    int count = 0;
    for (; !text.empty(); text.remove_prefix(stretches_[count++].text.size())) {
      stretches_[count].text = text.substr(0, text.find('\n', std::min(share, text.size() - 1)) + 1);
    }
    return count;
  }

  void parse(Stretch& stretch, std::vector<FileEntry>& batch) const noexcept {
    try {
      std::vector<FileEntry> entries = std::move(batch);  // A local vector avoids false sharing between threads.
      entries.clear();
      stretch.findings = body_.parse(stretch.text, stretch.before, entries);
      batch = std::move(entries);
    } catch (...) {
      stretch.fault = std::current_exception();
    }
  }

  LineReader lines_;
  MarketBody body_;
  Index heading_lines_;
  Index first_byte_, end_byte_ = top<Index>;
  Index read_ = 0;                     // Entries read, including earlier parts'.
  std::optional<Index> expected_;      // read_ at the end of this part, if it was counted.
  std::optional<Index> lines_before_;  // Set until read() has moved to the start of this part.
  Findings findings_;
  std::vector<Stretch> stretches_;
  std::vector<std::vector<FileEntry>> batches_;
};

}  // namespace

std::unique_ptr<Reader> open_matrix_market(InputFile file, const ReadRequest& request) {
  return std::make_unique<MatrixMarketReader>(std::move(file), request);
}

}  // namespace krait::detail
