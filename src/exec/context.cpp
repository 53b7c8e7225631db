#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <exception>
#include <krait/context.hpp>

#include "comm/same_options.hpp"
#include "core/petsc_names.hpp"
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
    const std::string advice = advice_on_option(name);
    warn(fmt::format("{} was given, but nothing used it{}{}", option.title(), advice.empty() ? "" : "; ", advice));
  }
}

// Collective. The Context's other options concern one rank alone, or count on rank 0 only.
void require_same_options(const Communicator& comm, const OptionStore& options) {
  SameOptions same;
  for (const char* name : {"backend", "transport", "device_group_size"}) {
    if (const Option* option = options.find(name)) same.add(*option);
  }
  for (const Option& option : options_of_objects(options)) same.add(option);
  same.require(comm);
}

std::string hardware_of(const Device& device) {
  return device.group() ? device.group()->hardware() : device.hardware();
}

Device* card_if_open(const Runtime& runtime) { return runtime.group ? runtime.group->card_if_open() : nullptr; }

// Collective. With groups, the ranks' work on the host comes first, and then the drivers' on the GPUs.
std::string view_of_logs(const Runtime& users) {
  if (!users.log) return "";
  const std::string own = log_view(*users.log);
  return users.group && users.group->drives() ? own + log_view(*runtime(users.group->drivers()).log) : own;
}

std::string view_of_ranks(const Device& device) {
  const Communicator& comm = device.comm();
  const std::string lines = placement_view(comm, hardware_of(device), device.placement());
  return comm.rank() > 0 ? ""
                         : fmt::format("Placement of {} rank(s):\n{}{}", comm.size(), lines, transport_line(device));
}

}  // namespace

std::string transport_line(const Device& device) {
  if (const Group* group = device.group())
    return fmt::format("{}Transport: {}\n", group->describe(), group->transport());
  return fmt::format("Transport: {}\n", device.transport() ? device.transport()->describe() : "none, on one rank");
}

OptionTable context_options() {
  using enum OptionSpec::Type;
  static const auto table = std::to_array<OptionSpec>({
      {"backend", choice, "", "Where to compute. Default: the GPU, if every rank has one.", backend_names()},
      {"transport", choice, "",
       "How a GPU's data reaches other ranks. Default: nccl if it is there and no two groups share a GPU, else host.",
       "host|cuda_aware|nccl"},
      {"device_select", integer, "",
       "The GPU's number, on every rank. Default: a machine's ranks share out its GPUs evenly."},
      {"device_group_size",
       integer,
       "",
       "So many of the ranks on one GPU gather their rows on one, which drives it. With 1, each drives it itself. "
       "Default: all.",
       {},
       1},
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

struct Runtime::Request {
  std::string backend, transport;
  GpuResources resources;
  std::optional<int> group_size;
  bool prints_placement = false;
  EventLog::Wishes wishes;
};

Runtime::Request Runtime::read_options(int argc, const char* const* argv, const GpuResources& gpu) {
  if (const char* text = std::getenv("KRAIT_OPTIONS")) store(*options).add_text(text, "KRAIT_OPTIONS");
  store(*options).add_command_line(argc, argv);
  const OptionReader reader(store(*options));
  const auto get = [&](std::string_view name) { return reader.get(context_options(), name); };
  Request request{reader.choice(context_options(), "backend"),
                  reader.choice(context_options(), "transport"),
                  gpu,
                  {},
                  get("placement_view").flag(),
                  {get("log_view").flag(), get("log_nvtx").flag()}};
  if (get("device_select").was_given() && !gpu.device && !gpu.stream)
    request.resources.device = static_cast<int>(get("device_select").integer());
  if (get("device_group_size").was_given()) request.group_size = static_cast<int>(get("device_group_size").integer());
  wants_help = get("help").flag();
  warns_of_unused_options = get("options_left").flag();
  if (get("show_progress").flag() && comm->rank() == 0) status_line = StatusLine::Mode::shown;
  return request;
}

void Runtime::open(const Hardware& hardware, const Request& request) {
  comm->share_errors([&] { device = open_device(*comm, hardware, request.resources); });
  transport = open_transport(*device, request.transport);
  device->set_transport(transport.get());
  if (request.wishes.view || request.wishes.ranges) log = std::make_unique<EventLog>(*device, request.wishes);
}

void Runtime::open_in_groups(const Hardware& hardware, const Request& request) {
  open({Backend::cpu, hardware.placement}, {"", "", {}, {}, false, request.wishes});
  std::unique_ptr<Communicator> of_drivers = comm->split(hardware.placement.driver == comm->rank() ? 0 : -1);
  std::optional<Context> drivers;
  std::exception_ptr error;
  try {
    if (of_drivers) {
      Hardware with_idle_cores = hardware;
      with_idle_cores.placement.threads = hardware.placement.threads_of_group;
      drivers = Access::wrap<Context>(std::make_shared<Runtime>(std::move(of_drivers), *this));
      runtime(*drivers).open(with_idle_cores, request);
    }
  } catch (const Error&) {
    error = std::current_exception();  // On all drivers, of which rank 0 is one.
  }
  comm->relay_error(error);
  group = std::make_unique<Group>(*device, hardware, request.resources, std::move(drivers));
}

Runtime::Runtime(std::unique_ptr<Communicator> communicator, int argc, const char* const* argv, const Options& defaults,
                 const GpuResources& gpu)
    : comm(std::move(communicator)), options(std::make_shared<Options>(defaults)) {
  const auto turn = take_turn_at_mpi();
  Request request;
  comm->share_errors([&] { request = read_options(argc, argv, gpu); });
  require_same_options(*comm, store(*options));
  request.wishes.view = comm->broadcast(request.wishes.view, 0);  // The view is collective.
  const Hardware hardware = choose_hardware(*comm, request.backend, request.group_size, request.resources);
  const bool has_groups = comm->allreduce(hardware.placement.driver == comm->rank() ? 0 : 1) > 0;
  has_groups ? open_in_groups(hardware, request) : open(hardware, request);
  if (comm->broadcast(request.prints_placement, 0)) print_now(view_of_ranks(*device));
}

Runtime::Runtime(std::shared_ptr<Runtime> of_all_ranks)
    : parent(std::move(of_all_ranks)),
      comm(Communicator::self()),
      options(parent->options),
      device(parent->device),
      is_users(false) {}

Runtime::Runtime(std::unique_ptr<Communicator> drivers, const Runtime& users)
    : comm(std::move(drivers)), options(users.options), status_line(users.status_line), is_users(false) {}

Runtime::~Runtime() {
  if (!parent && device) device->turns().catch_up();
  // After an error the work was cut short, and other ranks may not be here.
  if (!is_users || std::uncaught_exceptions() > 0) return;
  try {
    const std::string view = view_of_logs(*this);
    if (comm->rank() == 0) print_now(view);
    if (comm->rank() == 0 && warns_of_unused_options) warn_of_unused(store(*options));
  } catch (const std::exception& error) {
    warn(fmt::format("no report at the end: {}", error.what()));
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

std::string Context::backend() const {
  return std::string(name(impl_->group ? impl_->group->backend() : impl_->device->backend()));
}

std::string Context::hardware() const { return detail::hardware_of(*impl_->device); }

std::optional<int> Context::device() const { return impl_->device->placement().gpu; }

CUstream_st* Context::stream() const { return impl_->device->card().stream(); }

const Options& Context::options() const { return *impl_->options; }

std::size_t Context::peak_memory() const {
  const detail::Device* card = detail::card_if_open(*impl_);
  return impl_->device->peak_bytes() + (card ? card->peak_bytes() : 0);
}

void Context::reset_peak_memory() const {
  const detail::Turn turn(*this);
  impl_->device->reset_peak();
  if (detail::Device* card = detail::card_if_open(*impl_)) card->reset_peak();
}

std::string Context::placement_view() const {
  const detail::Turn turn(*this);
  return detail::view_of_ranks(*impl_->device);
}

std::string Context::log_view() const {
  const detail::Turn turn(*this);
  return detail::view_of_logs(*impl_);
}

void Context::synchronize() const {
  const detail::Turn turn(*this);
  detail::Device* card = detail::card_if_open(*impl_);
  agree([&] { (card ? *card : *impl_->device).wait(); });
}

void Context::agree(const std::function<void()>& local_work) const {
  const detail::Turn turn(*this);
  impl_->comm->share_errors([&] {
    const detail::Turn::Pause pause(turn);  // The program's other threads may call Krait during this work.
    local_work();
  });
}

}  // namespace krait
