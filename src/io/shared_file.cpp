#include "io/shared_file.hpp"

#include <algorithm>
#include <filesystem>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "exec/hash.hpp"
#include "exec/scalar.hpp"

namespace krait::detail {
namespace {

// One thread reads the text for all, and cannot keep more parsers than this busy.
constexpr int most_threads = 16;

// Distinguishes a file from one of the same name on another machine. Zero if it is not a regular file.
std::uint64_t fingerprint_of(const std::string& path) {
  std::error_code fault;
  const std::uint64_t size = std::filesystem::file_size(path, fault);
  return fault ? 0 : mix_bits(size + 1) ^ std::filesystem::last_write_time(path, fault).time_since_epoch().count();
}

template <class T>
Entry<T> narrowed(const FileEntry& entry) {
  if constexpr (is_complex<T>) {
    return {entry.row, entry.column, converted<T>(entry.value)};
  } else {
    return {entry.row, entry.column, static_cast<T>(entry.value.re)};
  }
}

template <class T>
void keep(Dealt<T>& dealt, int reader, const std::vector<Entry<T>>& entries) {
  const std::size_t of_rhs = std::ranges::count(entries, rhs_column, &Entry<T>::column);
  auto main = dealt.main.append(reader, entries.size() - of_rhs), rhs = dealt.rhs.append(reader, of_rhs);
  for (const Entry<T>& entry : entries)
    entry.column == rhs_column ? rhs.add({entry.row, 0, entry.value}) : main.add(entry);
}

// The fast path for files sorted by row: if every entry belongs to this rank, threads copy the batches directly.
template <class T>
bool keep_if_own(EntryList<T>& list, const Layout& layout, Reader::Batches batches) {
  const auto is_own = [first = layout.first(), end = layout.first() + layout.local_size()](const FileEntry& entry) {
    return entry.row >= first && entry.row < end && entry.column != rhs_column;
  };
  const int count = static_cast<int>(batches.size());
  bool all_are = true;
#pragma omp parallel for num_threads(count) reduction(&& : all_are)
  for (int at = 0; at < count; ++at) all_are = all_are && std::all_of(batches[at].begin(), batches[at].end(), is_own);
  if (!all_are) return false;
  std::vector<typename EntryList<T>::Room> rooms;
  for (const std::vector<FileEntry>& batch : batches)
    rooms.push_back(list.append(layout.context().rank(), batch.size()));
#pragma omp parallel for num_threads(count)
  for (int at = 0; at < count; ++at) {
    for (auto room = rooms[at]; const FileEntry& entry : batches[at]) room.add(narrowed<T>(entry));
  }
  return true;
}

}  // namespace

SharedFile::SharedFile(const Context& context, std::string path, double largest, std::optional<Index> plain_length,
                       bool takes_several_vectors)
    : comm_(*runtime(context).comm),
      status_line_(runtime(context).status_line),
      path_(std::move(path)),
      request_{file_options(context.options()), largest, plain_length, takes_several_vectors,
               std::min(device_of(context).threads(), most_threads)} {
  comm_.share_errors([&] {
    if (comm_.rank() == 0) reader_ = open_reader(path_, request_);
  });
  contents_ = comm_.broadcast(reader_ ? reader_->contents() : FileContents{}, 0);
}

// A first pass counts what each part holds, so that every rank knows its place in the file.
void SharedFile::share_out() {
  if (comm_.size() == 1) return;
  const std::uint64_t fingerprint = fingerprint_of(path_);
  const bool is_seen_by_all = comm_.all_equal(fingerprint) && fingerprint != 0;
  if (!is_seen_by_all || !comm_.broadcast(reader_ && reader_->can_be_split(), 0)) return;
  Extent own;
  comm_.share_errors([&] {
    if (!reader_) reader_ = open_reader(path_, request_);
    own = reader_->choose_part(comm_.rank(), comm_.size());
  });
  reader_->start_part(comm_.allgather(own), comm_.rank());
}

void SharedFile::Narrowing::add(const FileEntry& entry) {
  const double size = std::max(std::abs(entry.value.re), std::abs(entry.value.im));
  largest[entry.column == rhs_column ? 1 : 0] += {size};
  lost += size > 0 && static_cast<float>(size) == 0 ? 1 : 0;
}

void SharedFile::Narrowing::operator+=(const Narrowing& other) {
  largest[0] += other.largest[0], largest[1] += other.largest[1];
  lost += other.lost;
}

// Flushing tiny entries beside larger ones is harmless, but a system flushed entirely to zero would appear solved.
void SharedFile::judge_narrowing() const {
  const Narrowing all = comm_.allreduce(narrowing_);
  for (const auto [size] : all.largest) {
    if (size == 0 || size >= std::numeric_limits<float>::min()) continue;
    fail("{}: numbers no larger than {:.3g} are too small for single precision", path_, size);
  }
  if (all.lost > 0) warn(fmt::format("{} number(s) are too small for single precision, and are read as 0", all.lost));
}

void SharedFile::warn(const std::string& text) const {
  if (comm_.rank() == 0 && !text.empty()) detail::warn(fmt::format("{}: {}", path_, text));
}

// False at the end.
template <class T>
bool SharedFile::read_batches(const Layout& layout, Shape shape, Dealt<T>& own, ItemsByRank<Entry<T>>& outgoing) {
  const Reader::Batches batches = reader_->read();
  if (batches.empty()) return false;
  if (std::is_same_v<Real<T>, float>) {
    for (const std::vector<FileEntry>& batch : batches) {
      for (const FileEntry& entry : batch) narrowing_.add(entry);
    }
  }
  if (shape == Shape::as_stored && keep_if_own(own.main, layout, batches)) return true;
  for (const std::vector<FileEntry>& batch : batches) {
    for (const FileEntry& given : batch) {
      Entry<T> entry = narrowed<T>(given);
      if (shape == Shape::rhs_only && entry.column != rhs_column) continue;
      if (shape == Shape::one_column) entry = {entry.row * contents_.columns + entry.column, 0, entry.value};
      outgoing[layout.owner(entry.row)].push_back(entry);
    }
  }
  keep(own, comm_.rank(), std::exchange(outgoing[comm_.rank()], {}));
  return true;
}

template <class T>
Dealt<T> SharedFile::deal(const Layout& layout, Shape shape) {
  if (contents_.is_complex && !is_complex<T>) {
    if (reader_) warn(reader_->warning());
    fail("{}: the file holds complex numbers, but is read as real", path_);
  }
  share_out();
  StatusLine line(status_line_);
  Dealt<T> dealt{EntryList<T>(layout), EntryList<T>(layout)};
  std::exception_ptr fault;
  const auto attempt = [&](const auto& work) {
    try {
      if (!fault) work();
    } catch (...) {
      fault = std::current_exception();
    }
  };
  for (bool reads_on = reader_ != nullptr;;) {
    ItemsByRank<Entry<T>> outgoing;
    if (reads_on && line.due()) line.show(fmt::format("Reading {}: {:.0f}%", path_, 100 * reader_->fraction_read()));
    attempt([&] { reads_on = reads_on && read_batches(layout, shape, dealt, outgoing); });
    // The file's first error is on the lowest failing rank, so ranks above a failed one can stop reading.
    const int first_faulty = comm_.allreduce(Smallest<int>{fault ? comm_.rank() : comm_.size()}).value;
    reads_on = reads_on && comm_.rank() < first_faulty;
    if (comm_.allreduce(reads_on ? 1 : 0) == 0) break;
    const ItemsByRank<Entry<T>> received = comm_.sparse_alltoall(outgoing);
    attempt([&] {
      for (const auto& [reader, entries] : received) keep(dealt, reader, entries);
    });
  }
  comm_.share_errors([&] {
    if (fault) std::rethrow_exception(fault);
  });
  const Findings all = comm_.allreduce(reader_ ? reader_->findings() : Findings{});
  comm_.share_errors([&] {
    if (const std::unique_ptr<Reader> reader = std::move(reader_)) reader->judge(all), warn(reader->warning());
  });
  if (std::is_same_v<Real<T>, float>) judge_narrowing();
  return dealt;
}

#define KRAIT_INSTANTIATE(T) template Dealt<T> SharedFile::deal(const Layout&, Shape);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
