#include "exec/group.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "comm/shared_memory.hpp"
#include "core/fail.hpp"
#include "exec/runtime.hpp"

namespace krait::detail {
namespace {

enum Signal { work_has_ended, come_and_serve };

// The two halves are large enough to hide the ranks' meetings behind the copies, and small enough to stay in the cache.
constexpr std::size_t half_of_area = std::size_t{16} << 20, page = 4096;

}  // namespace

// Arrays pass through the shared area in rounds. Each rank has a slot in each half. While the GPU copies one half, the
// ranks work on the other; then they meet, and swap.
class Group::Rounds {
 public:
  Rounds(const Group& group, std::size_t own_bytes)
      : area_(group.area_.get()),
        sizes_(group.members_->allgather(own_bytes)),
        starts_(sizes_.size()),
        slot_(half_of_area / sizes_.size() / page * page) {
    std::exclusive_scan(sizes_.begin(), sizes_.end(), starts_.begin(), std::size_t{0});
  }

  std::size_t count() const { return (std::ranges::max(sizes_) + slot_ - 1) / slot_; }

  // A round's place in each rank's own array, and in the whole.
  std::size_t first(std::size_t round) const { return round * slot_; }
  std::size_t in_whole(std::size_t round, int rank) const { return starts_[rank] + first(round); }

  std::span<std::byte> piece(std::size_t round, int rank) const {
    return {area_ + round % 2 * half_of_area + rank * slot_,
            std::min(slot_, sizes_[rank] - std::min(first(round), sizes_[rank]))};
  }

 private:
  std::byte* area_;
  std::vector<std::size_t> sizes_, starts_;
  std::size_t slot_;
};

Group::Group(Device& front, const Hardware& hardware, GpuResources resources, std::optional<Context> drivers)
    : front_(front),
      hardware_(hardware),
      resources_(std::move(resources)),
      drivers_(std::move(drivers)),
      members_(front.comm().split(hardware.placement.driver)),
      self_(Communicator::self()),
      driver_of_ranks_(front.comm().allgather(hardware.placement.driver)),
      area_(shared_memory(*members_, 2 * half_of_area)) {
  front.comm().share_errors([&] {
    if (!area_)
      fail("the ranks on one GPU cannot share memory; let their containers share IPC, or use -device_group_size 1");
    if (!drivers_) return;
    card_ = &device_of(*drivers_);
    card().share_turns_with(front);
    pinned_ = card().pin(area_.get(), 2 * half_of_area);
    name_of_card_ = card().hardware();
    transport_ = card().transport() ? card().transport()->describe() : "none, for one rank drives the GPU";
  });
  name_of_card_ = members_->broadcast(name_of_card_, 0), transport_ = members_->broadcast(transport_, 0);
  front.stand_in_front_of(this);
}

Group::~Group() { front_.stand_in_front_of(nullptr); }

std::string Group::describe() const {
  std::map<int, int> sizes;
  int largest = 0;
  for (const int driver : driver_of_ranks_) largest = std::max(largest, ++sizes[driver]);
  return fmt::format("Groups: {} of up to {} ranks; the first rank of each gathers its rows, and drives the GPU\n",
                     sizes.size(), largest);
}

Device& Group::card() {
  std::call_once(opened_, [&] {
    if (card_) return;
    own_card_ = open_device(*self_, hardware_, resources_);
    own_card_->share_turns_with(front_);
    card_ = own_card_.get();
  });
  return *card_;
}

std::string Group::why_not_in(MemorySpace space, const void* pointer) {
  if (space == MemorySpace::device || card_) return card().why_not_in(space, pointer);
  return is_device_pointer(backend(), pointer) ? "a device pointer was given as a host pointer" : "";
}

void Group::run(const std::function<void()>& work, const std::function<void()>& serve) {
  std::exception_ptr error;
  const auto attempt = [&](const auto& part) {
    try {
      part();
    } catch (...) {
      error = std::current_exception();
    }
  };
  if (drives()) {
    attempt([&] { card().comm().abort_on_lone_error(work); });
    members_->await(work_has_ended);
  } else {
    while (members_->await(work_has_ended) == come_and_serve) attempt(serve);  // The driver meets the same error.
  }
  members_->relay_error(error);
}

void Group::summon() const { members_->await(come_and_serve); }

void Group::copy_piece(std::size_t first, std::span<std::byte> piece, const Fill<std::byte>& copy) const {
  constexpr std::size_t part = 64 * page;
#pragma omp parallel for num_threads(front_.threads()) if (piece.size() > part)
  for (std::size_t at = 0; at < piece.size(); at += part)
    copy(first + at, piece.subspan(at, std::min(part, piece.size() - at)));
}

// A fault of the GPU would keep the driver from the meetings, so the job ends at one.
void Group::collect_bytes(std::size_t bytes, std::byte* to, const Fill<std::byte>& fill) {
  const Event event(front_, "GroupCollect", double(bytes));
  const Rounds rounds(*this, bytes);
  front_.comm().abort_on_lone_error([&] {
    for (std::size_t round = 0; round < rounds.count(); ++round) {
      copy_piece(rounds.first(round), rounds.piece(round, members_->rank()), fill);
      if (drives() && round > 0) card().wait();
      members_->barrier();
      for (int rank = 0; drives() && rank < members_->size(); ++rank) {
        const std::span<std::byte> piece = rounds.piece(round, rank);
        if (!piece.empty()) card().copy(to + rounds.in_whole(round, rank), piece.data(), piece.size());
      }
    }
    if (drives()) card().wait();  // The others write to the area again only after they have heard from the driver.
  });
}

void Group::deal_bytes(const std::byte* from, std::span<std::byte> own) {
  const Event event(front_, "GroupDeal", double(own.size()));
  const Rounds rounds(*this, own.size());
  const auto fetch = [&](std::size_t round) {
    for (int rank = 0; drives() && rank < members_->size(); ++rank) {
      const std::span<std::byte> piece = rounds.piece(round, rank);
      if (!piece.empty()) card().copy(piece.data(), from + rounds.in_whole(round, rank), piece.size());
    }
  };
  const auto keep = [own](std::size_t first, std::span<std::byte> piece) { std::ranges::copy(piece, &own[first]); };
  front_.comm().abort_on_lone_error([&] {
    fetch(0);
    for (std::size_t round = 0; round < rounds.count(); ++round) {
      if (drives()) card().wait();
      members_->barrier();
      fetch(round + 1);
      copy_piece(rounds.first(round), rounds.piece(round, members_->rank()), keep);
    }
  });
}

}  // namespace krait::detail
