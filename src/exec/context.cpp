#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <krait/context.hpp>

#include "comm/same_options.hpp"
#include "core/text.hpp"
#include "exec/backends.hpp"
#include "exec/runtime.hpp"

namespace krait {
namespace detail {
namespace {

// Any other option may be the program's own, so it draws no warning if Krait does not use it.
bool is_solver_option(const std::string& name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  return name.starts_with("ksp_") || name.starts_with("pc_") || name.starts_with("mat_") || has("_ksp_") || has("_pc_");
}

void warn_of_unused(const OptionStore& options) {
  for (const auto& [name, option] : options.all()) {
    if (!is_solver_option(name) || options.asked().contains(name)) continue;
    std::fputs(fmt::format("krait: warning: {} was given, but nothing used it\n", option.title()).c_str(), stderr);
  }
}

// Collective. The Context's other options concern one rank alone, or count on rank 0 only.
void require_same_options(const Communicator& comm, const OptionStore& options) {
  SameOptions same;
  for (const char* name : {"backend", "transport"}) {
    if (const Option* option = options.find(name)) same.add(*option);
  }
  for (const Option& option : options_of_objects(options)) same.add(option);
  same.require(comm);
}

std::string view_of_ranks(const Device& device) {
  const Communicator& comm = device.comm();
  const std::string lines = placement_view(comm, device.hardware(), device.placement());
  return comm.rank() > 0 ? ""
                         : fmt::format("Placement of {} rank(s):\n{}{}", comm.size(), lines, transport_line(device));
}

}  // namespace

std::string transport_line(const Device& device) {
  return fmt::format("Transport: {}\n", device.transport() ? device.transport()->describe() : "none, on one rank");
}

OptionTable context_options() {
  using enum OptionSpec::Type;
  static const auto table = std::to_array<OptionSpec>({
      {"backend", choice, "", "Where to compute. Default: the GPU, if every rank has one.", backend_names()},
      {"transport", choice, "",
       "How a GPU's data reaches other ranks. Default: nccl if it is there and no GPU is shared, else host.",
       "host|cuda_aware|nccl"},
      {"device_select", integer, "",
       "The GPU's number, on every rank. Default: a machine's ranks take its GPUs in turn."},
      {"placement_view", flag, "false", "Print each rank's host and device, and the transport."},
      {"options_file", text, "", "Read more options from a file, in which '#' starts a comment."},
      {"options_left", flag, "true", "At exit, warn of solver options that nothing used."},
      {"show_progress", flag, "false", "Show the progress of long work on standard error."},
      {"log_view", flag, "false",
       "At the end, print the time, bytes, messages and memory of each event. Iterations then wait for each kernel."},
      {"log_nvtx", flag, "false", "Mark each event as an NVTX range, for NVIDIA's profilers."},
      {"help", flag, "false", "List the options."},
  });
  return table;
}

Runtime::Runtime(std::unique_ptr<Communicator> communicator, int argc, const char* const* argv, const Options& defaults,
                 const GpuResources& gpu)
    : comm(std::move(communicator)), options(defaults) {
  std::string backend, transport_name;
  GpuResources resources = gpu;
  bool prints_placement = false;
  EventLog::Wishes wishes;
  comm->share_errors([&] {
    if (const char* text = std::getenv("KRAIT_OPTIONS")) store(options).add_text(text, "KRAIT_OPTIONS");
    store(options).add_command_line(argc, argv);
    const OptionReader reader(store(options));
    backend = reader.choice(context_options(), "backend");
    transport_name = reader.choice(context_options(), "transport");
    if (const Option device = reader.get(context_options(), "device_select");
        device.was_given() && !gpu.device && !gpu.stream) {
      resources.device = static_cast<int>(device.integer());
    }
    prints_placement = reader.get(context_options(), "placement_view").flag();
    wishes = {reader.get(context_options(), "log_view").flag(), reader.get(context_options(), "log_nvtx").flag()};
    wants_help = reader.get(context_options(), "help").flag();
    warns_of_unused_options = reader.get(context_options(), "options_left").flag();
    if (reader.get(context_options(), "show_progress").flag() && comm->rank() == 0) {
      status_line = StatusLine::Mode::shown;
    }
  });
  require_same_options(*comm, store(options));
  device = open_device(*comm, backend, resources);
  transport = open_transport(*device, transport_name);
  device->set_transport(transport.get());
  if (comm->broadcast(prints_placement, 0)) print_now(view_of_ranks(*device));
  wishes.view = comm->broadcast(wishes.view, 0);  // The view is collective.
  if (wishes.view || wishes.ranges) log = std::make_unique<EventLog>(*device, wishes);
}

Runtime::Runtime(std::shared_ptr<Runtime> of_all_ranks)
    : parent(std::move(of_all_ranks)),
      comm(Communicator::self()),
      options(parent->options),
      device(parent->device),
      warns_of_unused_options(false) {}

Runtime::~Runtime() {
  if (!parent) device->turns().catch_up();
  // After an error the work was cut short, and other ranks may not be here.
  if (std::uncaught_exceptions() > 0) return;
  try {
    const std::string view = log ? log_view(*log) : "";
    if (comm->rank() == 0) print_now(view);
    if (comm->rank() == 0 && warns_of_unused_options) warn_of_unused(store(options));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "krait: warning: no report at the end: %s\n", error.what());
  }
}

Context serial_context(const Context& context) {
  return context.ranks() == 1 ? context : Access::wrap<Context>(std::make_shared<Runtime>(Access::impl(context)));
}

Context join(long fortran_communicator, int argc, const char* const* argv, const Options& defaults,
             const GpuResources& gpu) {
  return Access::wrap<Context>(
      std::make_shared<Runtime>(Communicator::from_fortran_handle(fortran_communicator), argc, argv, defaults, gpu));
}

}  // namespace detail

Context::Context(int argc, const char* const* argv, const Options& defaults, const GpuResources& gpu)
    : impl_(std::make_shared<detail::Runtime>(detail::Communicator::world(), argc, argv, defaults, gpu)) {}

int Context::rank() const { return impl_->comm->rank(); }

int Context::ranks() const { return impl_->comm->size(); }

int Context::world_rank() { return detail::Communicator::world_rank(); }

std::string Context::backend() const { return std::string(name(impl_->device->backend())); }

std::string Context::hardware() const { return impl_->device->hardware(); }

std::optional<int> Context::device() const { return impl_->device->placement().gpu; }

CUstream_st* Context::stream() const { return impl_->device->stream(); }

const Options& Context::options() const { return impl_->options; }

std::size_t Context::peak_memory() const { return impl_->device->peak_bytes(); }

void Context::reset_peak_memory() const {
  const detail::Turn turn(*this);
  impl_->device->reset_peak();
}

std::string Context::placement_view() const {
  const detail::Turn turn(*this);
  return detail::view_of_ranks(*impl_->device);
}

std::string Context::log_view() const {
  const detail::Turn turn(*this);
  return impl_->log ? detail::log_view(*impl_->log) : "";
}

void Context::synchronize() const {
  const detail::Turn turn(*this);
  agree([this] { impl_->device->wait(); });
}

void Context::agree(const std::function<void()>& local_work) const {
  const detail::Turn turn(*this);
  impl_->comm->share_errors([&] {
    const detail::Turn::Pause pause(turn);  // The program's other threads may call Krait during this work.
    local_work();
  });
}

}  // namespace krait
