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
#include "exec/transport.hpp"

namespace krait::detail {

// What a Context holds.
struct Runtime {
  Runtime(std::unique_ptr<Communicator> communicator, int argc, const char* const* argv, const Options& defaults,
          const GpuResources& gpu);
  explicit Runtime(std::shared_ptr<Runtime> of_all_ranks);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  std::shared_ptr<Runtime> parent;
  std::unique_ptr<Communicator> comm;
  Options options;
  std::shared_ptr<Device> device;
  std::unique_ptr<Transport> transport;
  std::unique_ptr<EventLog> log;
  StatusLine::Mode status_line = StatusLine::Mode::hidden;
  bool wants_help = false;
  bool warns_of_unused_options = true;
  std::set<std::string> prefixes_helped;
};

OptionTable context_options();

// The options that are read by matrices, files, or solvers with no prefix. solvers/option_list.cpp has the tables.
std::vector<Option> options_of_objects(const OptionStore& options);

// A line for a view.
std::string transport_line(const Device& device);

// This rank alone, on the same Device. Work on its objects goes under a Device::Alone.
Context serial_context(const Context& context);

inline Runtime& runtime(const Context& context) { return *Access::impl(context); }
inline Device& device_of(const Context& context) { return *runtime(context).device; }

}  // namespace krait::detail
