#include <fmt/format.h>

#include <krait/options.hpp>

#include "core/option_store.hpp"

namespace krait {

Options::Options() : impl_(std::make_unique<detail::OptionStore>()) {}

Options::Options(const std::string& text) : Options() { impl_->add_text(text, {}); }

Options::Options(const Options& other) : impl_(std::make_unique<detail::OptionStore>(*other.impl_)) {}

Options& Options::operator=(const Options& other) {
  if (this != &other) *impl_ = *other.impl_;
  return *this;
}

Options::~Options() = default;

Options& Options::set(std::string_view name, std::string_view value) {
  impl_->set(name, std::string(value));
  return *this;
}

Options& Options::set_number(std::string_view name, double value) { return set(name, fmt::format("{}", value)); }

bool Options::has(std::string_view name) const { return impl_->find(name) != nullptr; }

std::string Options::text(std::string_view name, std::string_view fallback) const {
  const detail::Option* option = impl_->find(name);
  return option ? option->text() : std::string(fallback);
}

Index Options::integer(std::string_view name, Index fallback) const {
  const detail::Option* option = impl_->find(name);
  return option ? option->integer() : fallback;
}

double Options::real(std::string_view name, double fallback) const {
  const detail::Option* option = impl_->find(name);
  return option ? option->real() : fallback;
}

bool Options::flag(std::string_view name, bool fallback) const {
  const detail::Option* option = impl_->find(name);
  return option ? option->flag() : fallback;
}

const std::vector<std::string>& Options::arguments() const { return impl_->arguments(); }

const std::vector<std::string>& Options::files() const { return impl_->files(); }

}  // namespace krait
