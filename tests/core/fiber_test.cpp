#include "core/fiber.hpp"

#include <krait/error.hpp>

#include "support/catch.hpp"

using krait::detail::Fiber;

TEST_CASE("A fiber takes turns with its caller, which gets what it throws") {
  std::string trace;
  Fiber fiber([&] {
    trace += 'b';
    fiber.pause();
    trace += 'd';
    throw krait::Error("tangled");
  });
  trace += 'a';
  fiber.resume();
  trace += 'c';
  CHECK(test::error_of([&] { fiber.resume(); }) == "tangled");
  CHECK(trace == "abcd");
}

TEST_CASE("A fiber that is abandoned gives back what it holds, and goes no further") {
  std::weak_ptr<int> held;
  bool went_on = false;
  {
    Fiber fiber([&] {
      const auto own = std::make_shared<int>();
      held = own;
      fiber.pause();
      went_on = true;
    });
    fiber.resume();
    CHECK_FALSE(held.expired());
  }
  CHECK(held.expired());
  CHECK_FALSE(went_on);
}
