#pragma once

#include <memory>
#include <string_view>

#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

constexpr std::string_view subdomain_prefixes[] = {"sub_"};

struct Subdomains {
  std::string_view name;
  Option blocks;  // Their number on all ranks, if it was given.
  Index overlap = 0;
  bool reads_overlap = false;
  bool adds_overlap = false;
};

// Collective. x = sum of R^T solve(R A R^T) R b over the subdomain restrictions R. Each solve is local to one rank.
template <class T>
std::shared_ptr<Preconditioner<T>> schwarz(const PreconditionerRequest<T>& request, const Subdomains& subdomains);

}  // namespace krait::detail
