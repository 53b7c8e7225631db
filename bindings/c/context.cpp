#include "bindings/c/handles.hpp"
#include "exec/runtime.hpp"

using namespace krait;
using namespace krait::detail;

namespace {

// A fault in the arguments of one rank would leave the others waiting, so they are read once there are ranks to tell.
krait_context* open(std::unique_ptr<Communicator> comm, int argc, char* const* argv, const char* defaults,
                    krait_context** out) {
  Options options;
  comm->share_errors([&] {
    not_null(out, "the place for the context");
    options = or_empty(defaults);
  });
  return new krait_context{Access::wrap<Context>(
      std::make_shared<Runtime>(std::move(comm), argv ? argc : 0, argv, options, GpuResources{}))};
}

}  // namespace

const char* krait_version() { return version().data(); }

krait_status krait_context_create(int argc, char* const* argv, const char* defaults, krait_context** context) {
  reset(context);
  return guard(__func__, [&] { *context = open(Communicator::world(), argc, argv, defaults, context); });
}

krait_status krait_context_join(int communicator, int argc, char* const* argv, const char* defaults,
                                krait_context** context) {
  reset(context);
  return guard(__func__, [&] {
    *context = open(Communicator::from_fortran_handle(communicator), argc, argv, defaults, context);
  });
}

void krait_context_destroy(krait_context* context) { delete context; }

int krait_context_rank(const krait_context* context) { return context ? context->context.rank() : -1; }

int krait_context_ranks(const krait_context* context) { return context ? context->context.ranks() : -1; }

int krait_context_device(const krait_context* context) { return context ? context->context.device().value_or(-1) : -1; }

void* krait_context_stream(const krait_context* context) { return context ? context->context.stream() : nullptr; }

krait_status krait_context_synchronize(const krait_context* context) {
  return guard(__func__, [&] { context_of(context).synchronize(); });
}

krait_status krait_context_split(const krait_context* context, int64_t size, int block_size, int64_t* first,
                                 int64_t* local_size) {
  return guard(__func__, [&] {
    const Turn turn(context_of(context));
    const Layout layout(context_of(context), size, block_size);
    layout.context().agree([&] {
      *not_null(first, "the place for the first row") = layout.first();
      *not_null(local_size, "the place for the local size") = layout.local_size();
    });
  });
}
