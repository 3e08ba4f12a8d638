#include <gmock/gmock.h>

#include "lang/promela/loaded.hpp"

namespace trawl::promela {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

Diagnostic refusal(const testing::ModelFolder& folder, std::string_view text, ReadOptions options = {}) {
  try {
    folder.load(text, std::move(options));
  } catch (const InputError& error) {
    return error.diagnostic();
  }
  ADD_FAILURE() << "accepted: " << text.substr(0, 200);
  return {};
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string whole;
  for (std::size_t i = 0; i < count; ++i) whole += text;
  return whole;
}

/// Each text has a `$` in front of what the caret must point at.
TEST(RefusedText, PointsAtTheMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"byte count; init { $cuont++ }", "did you mean 'count'?"},
      {"#define N 3\ninit {  byte a[N];   a[N - 1]  =  $b }", "'b' is not declared"},
      {"#define BAD (1 + unknown)\ninit { byte x;  x = 2 * $BAD + x }", "'unknown' is not declared"},
      {"#define ID(v) v\ninit { byte x; /* a */ x = ID(x) + ID($y) }", "'y' is not declared"},
      {"inline f(v) { printf(\"%d\", v) }\ninit { f($z) }", "'z' is not declared"},
      {"init { byte x; x = 1 $x = 2 }", "expected ';'"},
      {"init { assert(pc_value(0) $!= 5) }", "SPIN's numbers"},
      {"init { assert(pc_value(0) $< pc_value(1)) }", "SPIN's numbers"},
      {"init { byte x; x $+= 1 }", "no '+='"},
      {"init { byte x; x == 0\n  $&& x < 3 }", "move the operator"},
      {"init { $if :: skip }", "expected 'fi'"},
      {"init { goto $dnoe; done: skip }", "did you mean 'done'?"},
      {"init { skip } $/* open", "never closed"},
      {"init { printf($\"open) }", "not closed"},
      {"init { byte x; x = $\u201c1\u201d }", "cannot stand here"},
      {"init { byte x = $0x10 }", "decimal"},
      {"init { int x = $99999999999 }", "above"},
      {"byte a[$0]; init { skip }", "from 1"},
      {"byte a[2]; init { $a = 1 }", "needs an index"},
      {"byte b; init { $b!1 }", "not a channel"},
      {"typedef T { byte first }; T t; init { t.$frist = 1 }", "did you mean 'first'?"},
      {"proctype p(byte a) { skip } init { run $p() }", "takes 1 argument"},
      {"byte g; init { byte $g }", "already declared"},
      {"init { byte $len }", "keyword"},
      {"init { $break }", "outside any do"},
      {"byte x; ltl f { ($<> x) == 1 } init { skip }", "inside a value"},
      {"init { skip }\n#include $\"absent.h\"", "absent.h"},
  };
  for (auto [text, wanted] : cases) {
    const std::size_t mark = text.find('$');
    const std::size_t line_start = text.rfind('\n', mark) + 1;
    text.erase(mark, 1);
    const Diagnostic found = refusal(testing::ModelFolder(), text);
    SCOPED_TRACE(render(found, "error"));
    EXPECT_THAT(found.message + found.hint, HasSubstr(wanted));
    EXPECT_EQ(found.place.line, line_start == 0 ? 1U : 2U);
    EXPECT_EQ(found.place.column, mark - line_start + 1);
    EXPECT_EQ(found.source_line, text.substr(line_start));
  }
}

TEST(RefusedText, NamesTheIncludedFileOrTheOption) {
  const testing::ModelFolder folder;
  folder.write("a part.h", "\r\nbyte  x = y;\r\n");
  const Diagnostic included = refusal(folder, "#include \"a part.h\"\ninit { skip }");
  EXPECT_EQ(included.place, (Place{folder.path("a part.h"), 2, 11}));

  const OutsideText formula{.name = "f", .text = "[] (READY && z)", .origin = "<--ltl>"};
  const Diagnostic outside =
      refusal(folder, "#define READY (x == 1)\nbyte x; init { skip }", {.outside = {formula}});
  EXPECT_EQ(outside.place, (Place{"<--ltl>", 1, 14}));
}

TEST(RefusedText, IsPastALimit) {
  std::string doubling = "byte x; inline f0() { x++ }\n";
  std::string structures = "typedef T0 { byte a }\n";
  for (int i = 1; i <= 70; ++i) {
    const std::string before = std::to_string(i - 1);
    doubling += "inline f" + std::to_string(i) + "() { f" + before + "(); f" + before + "() }\n";
    structures += "typedef T" + std::to_string(i) + " { T" + before + " a }\n";
  }
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"init { " + repeated("(", 20000) + "1" + repeated(")", 20000) + " }", "nested"},
      {"init { " + repeated("-~", 20000) + "1 }", "nested"},
      {"init { " + repeated("if :: ", 20000), "nested"},
      {"init { skip" + repeated(" unless skip", 20000) + " }", "nested"},
      {"byte x; init { x" + repeated("+x", 20000) + " }", "operators"},
      {structures, "nested"},
      {"int a[200000], b[200000]; init { skip }", "KiB"},
      {"chan c[256] = [1] of { bit }; init { skip }", "255 channels"},
      {"active [200] proctype p() { skip } active [200] proctype q() { skip }", "255 processes"},
      {doubling + "init { f70() }", "inlines expand"},
  };
  for (const auto& [text, wanted] : cases)
    EXPECT_THAT(refusal(testing::ModelFolder(), text).message, HasSubstr(wanted));
}

TEST(Defines, WarnWhenTheyHaveNoEffect) {
  const Sources sources = testing::ModelFolder().read(
      "#ifndef K\n#define K 1\n#endif\n#define N 2\ninit { N + K }", {.defines = {"N=3", "K=2", "NOREDUCE"}});
  ASSERT_EQ(sources.warnings.size(), 2U);
  EXPECT_EQ(sources.warnings[0].place.line, 4U);
  EXPECT_THAT(sources.warnings[0].hint, HasSubstr("#ifndef N"));
  EXPECT_THAT(sources.warnings[1].hint, EndsWith("--no-reduce"));
}

}  // namespace
}  // namespace trawl::promela
