#pragma once

#include <krait/context.hpp>
#include <memory>
#include <set>
#include <string>

#include "comm/communicator.hpp"
#include "core/access.hpp"
#include "core/option_table.hpp"
#include "core/status_line.hpp"
#include "exec/device.hpp"
#include "exec/event_log.hpp"
#include "exec/group.hpp"
#include "exec/transport.hpp"

namespace krait::detail {

// What a Context holds.
struct Runtime {
  Runtime(std::unique_ptr<Communicator> communicator, int argc, const char* const* argv, const Options& defaults,
          const GpuResources& gpu);
  explicit Runtime(std::shared_ptr<Runtime> of_all_ranks);

  // For the drivers of groups. It shares the options of the user's Context, and leaves the reports to that.
  Runtime(std::unique_ptr<Communicator> drivers, const Runtime& users);

  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  std::shared_ptr<Runtime> parent;
  std::unique_ptr<Communicator> comm;
  std::shared_ptr<Options> options;
  std::shared_ptr<Device> device;
  std::unique_ptr<Transport> transport;
  std::unique_ptr<EventLog> log;
  std::unique_ptr<Group> group;  // Null unless ranks share a GPU.
  StatusLine::Mode status_line = StatusLine::Mode::hidden;
  bool wants_help = false;
  bool is_users = true;
  bool warns_of_unused_options = true;
  std::set<std::string> prefixes_helped;

 private:
  struct Request;

  Request read_options(int argc, const char* const* argv, const GpuResources& gpu);
  void open(const Hardware& hardware, const Request& request);
  void open_in_groups(const Hardware& hardware, const Request& request);
};

OptionTable context_options();

// The options that are read by matrices, files, or solvers with no prefix. solvers/option_list.cpp has the tables.
std::vector<Option> options_of_objects(const OptionStore& options);

// The lines of a view on groups and messages.
std::string transport_line(const Device& device);

// This rank alone, on the same Device. Work on its objects goes under a Device::Alone.
Context serial_context(const Context& context);

inline Runtime& runtime(const Context& context) { return *Access::impl(context); }
inline Device& device_of(const Context& context) { return *runtime(context).device; }

}  // namespace krait::detail
