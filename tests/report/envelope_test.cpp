#include "report/envelope.hpp"

#include <gtest/gtest.h>

namespace trawl {
namespace {

TEST(Json, ReadsWhatItWrites) {
  const std::string text = R"({"a":[1,-2,18446744073709551615,0.5,true,null,"\"\\\n\u0001é"],"b":{},"c":[]})";
  EXPECT_EQ(Json::parse(text).compact(), text);
  EXPECT_EQ(Json::parse(Json::parse(text).indented()).compact(), text);
  EXPECT_EQ(Json::parse(text, [](std::string_view name) { return name == "a"; }).compact(),
            R"({"b":{},"c":[]})");
}

TEST(Json, ReplacesBytesThatAreNoText) { EXPECT_EQ(Json("a\xE9").compact(), "\"a\xEF\xBF\xBD\""); }

TEST(Json, RefusesOtherShapes) {
  EXPECT_THROW((void)Json::parse("{} x"), JsonError);
  EXPECT_THROW((void)Json::parse("{}")["a"], JsonError);
  EXPECT_THROW((void)Json::parse("-1").count(), JsonError);
  EXPECT_THROW((void)Json::parse("256").count(255), JsonError);
  EXPECT_THROW((void)Json::parse("1.5").integer(), JsonError);
}

TEST(Envelope, KeepsAllThatACheckpointMustRecall) {
  const Trace trace{
      .path = {2, {0, 7, 1}, 1}, .shortest = true, .temporal = true, .claim = "never_0", .fair = true};
  const Result result{.command = "check",
                      .model = "m.pml",
                      .properties = {{"claim",
                                      "p",
                                      Verdict::violated,
                                      "[] a",
                                      "it fails",
                                      "",
                                      {"Try this."},
                                      "p",
                                      trace,
                                      {{"witness", 3}}},
                                     {.kind = "deadlock", .name = "deadlock", .reason = "time"}},
                      .searches = {{.name = "p",
                                    .stop = SearchEnd::violation,
                                    .states = 1ULL << 60,
                                    .ranks = {{1, 2, 0.5, 0.25, 3}},
                                    .notes = {"n"},
                                    .extra = {{"store", "tree"}}}},
                      .unreached = {{{"P", {"m.pml", 4}, "}", CoveredStatement::Kind::end}}},
                      .warnings = {{{"m.pml", 1, 2}, "odd", "line", "hint"}}};
  const std::string text = envelope(result, StepDetail::choice_only).indented();
  const Result recalled = result_from(parse_envelope(text));
  EXPECT_EQ(recalled.verdict(), Verdict::violated);
  EXPECT_EQ(recalled.properties.at(0).trace.value().path, trace.path);
  EXPECT_EQ(envelope(recalled, StepDetail::choice_only).indented(), text);
}

}  // namespace
}  // namespace trawl
