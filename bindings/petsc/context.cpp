#include "context.hpp"

#include <petsc/private/petscimpl.h>

#include <algorithm>
#include <cctype>
#include <krait/mpi.hpp>
#include <sstream>

#include "errors.hpp"

namespace krait::petsc {
namespace {

using Values = std::map<std::string, std::string>;

enum class Owner { context, solver };

Owner owner_of(const std::string& name) {
  const auto starts = [&](const char* start) { return name.starts_with(start); };
  const auto of_context = {"backend", "transport",     "device_", "placement_view",
                           "log_",    "show_progress", "mat_",    "help"};
  return std::ranges::any_of(of_context, starts) ? Owner::context : Owner::solver;
}

std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

// PETSc lists its options only as one text. Looking each up marks it as used.
Values options_under(PetscOptions database, const std::string& prefix, Owner owner) {
  char* all = nullptr;
  check(PetscOptionsGetAll(database, &all));
  std::istringstream words(in_lower_case(all));
  check(PetscFree(all));
  const std::string start = in_lower_case('-' + prefix + "krait_");
  Values options;
  for (std::string word; words >> word;) {
    if (!word.starts_with(start) || owner_of(word.substr(start.size())) != owner) continue;
    const char* value = nullptr;
    PetscBool is_given = PETSC_FALSE;
    check(PetscOptionsFindPair(database, nullptr, word.c_str(), &value, &is_given));
    if (is_given) options[word.substr(start.size())] = value ? value : "true";
  }
  return options;
}

Options as_options(const Values& values) {
  Options options;
  for (const auto& [name, value] : values) options.set(name, value);
  return options;
}

int context_key() {
  static const int key = [] {
    const auto end = [](MPI_Comm, int, void* context, void*) {
      return delete static_cast<Context*>(context), MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end, &made, nullptr);
    return made;
  }();
  return key;
}

}  // namespace

Context context_of(PetscObject object) {
  Context* context = nullptr;
  int is_there = 0;
  MPI_Comm_get_attr(object->comm, context_key(), static_cast<void*>(&context), &is_there);
  if (is_there != 0) return *context;
  context = new Context(join(object->comm, as_options(options_under(object->options, "", Owner::context))));
  MPI_Comm_set_attr(object->comm, context_key(), context);
  return *context;
}

bool OwnOptions::read(PetscObject object) {
  Values all = options_under(object->options, object->prefix ? object->prefix : "", Owner::solver);
  all.insert(values_.begin(), values_.end());
  return std::exchange(values_, all) != all;
}

Options OwnOptions::get() const { return as_options(values_); }

void explain(PetscObject object, const std::string& text) {
  if (text.empty()) return;
  PetscBool is_wanted = PETSC_FALSE;
  check(PetscOptionsHasName(object->options, object->prefix, "-ksp_converged_reason", &is_wanted));
  if (is_wanted) check(PetscPrintf(object->comm, "  Krait: %s\n", text.c_str()));
  check(PetscInfo(object, "%s\n", text.c_str()));
}

void print(PetscViewer viewer, const std::string& lines) {
  PetscBool takes_text = PETSC_FALSE;
  check(PetscObjectTypeCompare(as_object(viewer), PETSCVIEWERASCII, &takes_text));
  std::istringstream stream(takes_text ? lines : "");
  for (std::string line; std::getline(stream, line);) check(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
}

}  // namespace krait::petsc
