// One reading reports every mistake, and nothing that only follows from another.

#include <gmock/gmock.h>

#include "base/lexer.hpp"
#include "lang/promela/loaded.hpp"
#include "lang/promela/text/parser.hpp"

namespace trawl::promela {
namespace {

std::vector<Diagnostic> errors_in(const std::string& text) {
  try {
    (void)language().load({.files = {{"m.pml", text}}, .prepared = text});
    return {};
  } catch (const InputError& error) {
    return error.errors();
  }
}

std::string rendered(const std::vector<Diagnostic>& errors) {
  std::string text;
  for (const Diagnostic& error : errors) text += render(error, "error");
  return text;
}

/// Removes each `$`, and returns where they stood.
std::vector<std::pair<std::size_t, std::size_t>> take_marks(std::string& text) {
  std::vector<std::pair<std::size_t, std::size_t>> marks;
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$')) {
    marks.emplace_back(1 + std::ranges::count(text.substr(0, at), '\n'), at - text.rfind('\n', at));
    text.erase(at, 1);
  }
  return marks;
}

TEST(Mistakes, AreAllFoundAndNothingElse) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"byte count, total;\ninit { $cuont = $totl + 1; count = $; goto $dnoe; done: skip\ncuont++; $brek }",
       "also used on line 3"},
      {"byte x = $;\n$bte y;\ninit { x = y; $z = 1 }", "did you mean 'byte'?"},
      {"init { $bte y; y = 1;\n$z = y }", "did you mean 'byte'?"},
      {"byte x;\ninit {\n  assert$(x == 1;\n  $y = 2\n}", "this '(' is never closed"},
      {"byte x;\ninit {\n  assert$(x == 1\n  $y = 2\n}", "this '(' is never closed"},
      {"byte a[2];\ninit { assert(a$[0 == 1); a[1$) = 2 }", "this '[' is never closed"},
      {"byte x;\ninit { do\n:: $(x > 1 -> x = 2\n:: $y -> break\nod }", "this '(' is never closed"},
      {"byte x;\ninit { assert(x == 1)$); $y++ }", "has no '('"},
      {"byte x;\ninit { do\n:: atomic ${ x > 1 -> x--\n:: $y -> break\nod }", "before the '::' on line 4"},
      {"init {\n  byte x\n  atomic ${\n    x++\n}\nchan c = [1] of { bit }\nactive proctype p() { c!$y }",
       "'{'"},
      {"init ${\n  skip\nmtype = { a }\nactive proctype p() { a == $b }", "this '{' is never closed"},
      {"inline f() ${\n  skip\nbyte g\ninit { f(); g++; $h++ }", "this '{' is never closed"},
      {"byte x;\ninit {\n  x++ $}\n  goto end;\n  $y++;\nend: skip\n}", "closes the '{' of line 2"},
      {"byte x;\ninit { do :: $if :: x++ od; $y++ }", "expected 'fi'"},
      {"byte x;\ninit {\n  if\n  :: $if\n     :: x++\n  :: else\n  fi\n}", "this 'if' is never closed"},
      {"byte x;\ninit { if :: x++ $od; $y++ }", "expected 'fi', found 'od'"},
      {"byte x;\ninit {\n  if\n  :: x++\n  $fii;\n  $y++\n}", "did you mean 'fi'?"},
      {"byte x;\ninit {\n  $doo\n  :: x++\n  :: break\n  od\n}", "did you mean 'do'?"},
      {"byte x;\ninit { $atomc { x++; $y++ } }", "did you mean 'atomic'?"},
      {"byte x;\ninit { do $x++ :: break od }", "expected '::'"},
      {"byte x;\nactive $proctyp p() { byte i; i++; x++ }\ninit { run p(); $y++ }", "expected 'proctype'"},
      {"proctype p$(byte a; byte b { a = b + $c }\ninit { run p(1, 2) }", "this '(' is never closed"},
      {"$typdef T { byte a }\nT t;\ninit { T u; t.a = u.a; $y++ }", "did you mean 'typedef'?"},
      {"typedef T { byte a; $bte b }\nT t;\ninit { t.b = 1; $y++ }", "a field's type"},
      {"mtype = { a $= 1, c };\ninit { mtype m = c; m = $d }", "expected"},
      {"chan c = [1] of ${ byte, byte;\ninit { c!1,2; $y++ }", "this '{' is never closed"},
      {"init { byte x = $; chan c = [1] of { bit }; c!x }", "expected an expression"},
      {"byte a[$N];\ninit { a[0] = 1; a[$i] = 2 }", "'N' is not declared"},
      {"inline f(v) { v = $; $y++ }\ninit { byte x; f(x); f(x); $g(x); g(x) }", "no inline 'g'"},
      {"byte x;\ninit { for ($i : 1 .. 2) { $y++; break } }", "'i' is not declared"},
      {"byte x;\ninit { if :: (x $= 1) -> skip :: x > 0 && x $= 2 -> skip fi; assert(x $= 1) }", "'=='"},
      {"byte x;\ninit { x++ }\nltl a { [] (x $= 1) }\nltl b { $p U $q }\nltl c { <> init@$l }", "'=='"},
      {"byte x;\ninit {\n  printf($\"open);\n  $y++ }", "not closed"},
      {"init { c_code ${ a }; c_code { b } }", "--allow-c"},
  };
  for (auto [text, wanted] : cases) {
    const auto marks = take_marks(text);
    const std::vector<Diagnostic> errors = errors_in(text);
    SCOPED_TRACE(text + '\n' + rendered(errors));
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (const Diagnostic& error : errors) places.emplace_back(error.place.line, error.place.column);
    EXPECT_EQ(places, marks);
    EXPECT_THAT(rendered(errors), ::testing::HasSubstr(wanted));
  }
}

/// Each word of a model in turn is misspelt, and each token but its own names is left out.
TEST(Mistakes, OneSlipGivesOneError) {
  const std::string model = R"(mtype = { ask, reply };
typedef Entry {
  byte term;
  bool done
}
Entry log[2];
chan net = [2] of { mtype, byte };
byte count = 1;

inline bump(v) {
  if
  :: v < 3 -> v++
  :: else -> skip
  fi
}

proctype server(byte id; chan in) {
  byte n;
idle:
  do
  :: in?ask(n) ->
     atomic {
       bump(count);
       log[id].term = n
     }
  :: timeout -> break
  od;
  for (n : 0 .. 1) {
    assert(log[n].term <= (count + 1))
  }
  goto idle
}

init {
  run server(0, net);
  net!ask, 1;
  printf("sent %d", count)
}

ltl bounded { [] (count < 4) }
)";
  ASSERT_EQ(rendered(errors_in(model)), "");
  const LexerRules rules{.symbols = {"->", "::", "..", "<=", "++", "[]"}};
  std::size_t refused = 0;
  for (const Token& token : Lexer(model, 0, rules).all()) {
    const auto at = static_cast<std::size_t>(token.text.data() - model.data());
    std::vector<std::string> slips;
    if (token.kind != Token::Kind::name || is_keyword(token.text)) slips.emplace_back(token.text.size(), ' ');
    if (token.kind == Token::Kind::name) slips.push_back(std::string(token.text) + 'x');
    for (const std::string& slip : slips) {
      const std::vector<Diagnostic> errors =
          errors_in(std::string(model).replace(at, token.text.size(), slip));
      refused += errors.empty() ? 0 : 1;
      EXPECT_LE(errors.size(), 1U) << "'" << slip << "' for '" << token.text << "' on line "
                                   << token.where.line << '\n'
                                   << rendered(errors);
    }
  }
  EXPECT_GT(refused, 150U);
}

TEST(Mistakes, EndAtAHundred) {
  std::string text = "init {\n";
  for (int i = 0; i < 5000; ++i) text += "v" + std::to_string(i) + "++\n";
  const std::vector<Diagnostic> errors = errors_in(text + '}');
  ASSERT_EQ(errors.size(), 101U);
  EXPECT_THAT(errors.back().message, ::testing::HasSubstr("more than 100 mistakes"));
}

TEST(Mistakes, OfThePreprocessorComeTogether) {
  try {
    (void)testing::ModelFolder().read("#defin N 3\n#define F(a) a\ninit {\n  F(1, 2);\n  F(1;\n  skip }");
    FAIL();
  } catch (const InputError& error) {
    std::vector<std::uint32_t> lines;
    for (const Diagnostic& found : error.errors()) lines.push_back(found.place.line);
    EXPECT_THAT(lines, ::testing::ElementsAre(1, 4, 5)) << rendered(error.errors());
  }
}

TEST(Mistakes, ThatSpinAcceptsAreWarnedOfBeforeTheSearch) {
  for (std::string text : {
           "chan c = [1] of { byte, byte };\ninit { $c!1; c!1,2; $c?_; c?_,_; c?[_] }",
           "typedef M { bit a, b }\nchan c = [1] of { M };\ninit { M m; c!m; c!1,0; $c?m.a }",
           "chan c[2] = [1] of { bit, bit };\nproctype p(chan in) { chan v; v = in; $v!1 }\ninit { run "
           "p(c[1]) }",
           "chan a = [1] of { chan };\nchan b = [1] of { bit, bit };\ninit { chan v = a; a!b; a?v; v!1,1 }",
           "chan a = [1] of { bit };\nchan b = [1] of { bit, bit };\ninit { a = b; a!1,1 }",
           "byte x;\ninit { if :: x $= 1 -> skip :: atomic { x $= 2 -> skip } :: x = 3; skip :: x = x + 1 -> "
           "skip fi }",
       }) {
    const auto marks = take_marks(text);
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (const Diagnostic& warning : testing::ModelFolder().load(text)->warnings())
      places.emplace_back(warning.place.line, warning.place.column);
    EXPECT_EQ(places, marks) << text;
  }
}

}  // namespace
}  // namespace trawl::promela
