#include "lang/promela/ir/inner_cycles.hpp"

#include <gtest/gtest.h>

#include "lang/promela/loaded.hpp"
#include "lang/promela/reduction_check.hpp"

namespace trawl::promela::testing {
namespace {

bool may_cycle(const std::string& body) {
  const std::string text =
      "byte i, j, n; short wide; int k; active proctype p() { atomic { skip; " + body + " } }";
  return !steps_on_inner_cycles(lower_sources(ModelFolder().read(text)).program).empty();
}

TEST(InnerCycles, CountingLoopsHaveNone) {
  for (const char* const body : {
           "for (i : 0 .. 9) { if :: j = 1 :: j = 2 fi }",
           "for (i : 0 .. 9) { select (j : 0 .. n) }",
           "for (k : 0 .. n) { if :: j = 1 :: j = 2 fi }",
           "do :: i > 0 -> i-- :: break od",
           "do :: i != 7 && j == 0 -> i++ :: break od",
           "do :: i < 3 -> i++ :: j < 3 -> j++ :: break od",
           "do :: i != j -> i = i * 3 :: else -> break od",
       })
    EXPECT_FALSE(may_cycle(body)) << body;
}

TEST(InnerCycles, LoopsThatCanRepeatAStateAreFound) {
  for (const char* const body : {
           "do :: i++ :: break od",
           "do :: i <= 255 -> i++ :: break od",
           "do :: i <= n -> i++ :: break od",
           "do :: i < wide -> i++ :: break od",
           "do :: i != 300 -> i++ :: break od",
           "do :: i < 3 || j == 0 -> i++ :: break od",
           "do :: i < 255 -> i++; i++ :: break od",
           "do :: i < 3 -> i++ :: i > 0 -> i-- :: break od",
           "do :: i < 3 -> i++ :: j = 1 :: break od",
           "do :: i < 3 -> i++; d_step { skip; i = 0 } :: j == 0 -> break od",
           "do :: if :: i < 3 :: j == 0 fi; i++ :: break od",
       })
    EXPECT_TRUE(may_cycle(body)) << body;
}

}  // namespace
}  // namespace trawl::promela::testing
