// Under the sanitizers, this looks for faults of the index in text that is broken or half typed.

#include <glob.h>
#include <gtest/gtest.h>

#include <random>

#include "base/files.hpp"
#include "base/unsaved_files.hpp"
#include "lang/promela/index/index.hpp"

namespace trawl::promela {
namespace {

TextIndex index_of(const std::string& text) {
  const std::string path = "/unsaved/model.pml";
  set_unsaved_text(path, text);
  TextIndex found = index_text({.paths = {path}});
  set_unsaved_text(path, std::nullopt);
  return found;
}

TEST(IndexedText, HasEachMentionWhereItIsWritten) {
  const std::vector<std::string> slips = {"{",
                                          "}",
                                          "(",
                                          ")",
                                          "[",
                                          ".",
                                          "@",
                                          ":",
                                          "\"",
                                          "/*",
                                          " ## ",
                                          "\n#else\n",
                                          "\n#if\n",
                                          "\n#define f(",
                                          "\n#define x ",
                                          " inline f(x) ",
                                          " f(",
                                          " typedef T {",
                                          " mtype:",
                                          " c_code ",
                                          " init {",
                                          " ltl {",
                                          "\\\n"};
  glob_t samples{};
  ::glob("{examples,tests/models/promela}/*.pml", GLOB_BRACE, nullptr, &samples);
  const std::vector<std::string> paths(samples.gl_pathv, samples.gl_pathv + samples.gl_pathc);
  ::globfree(&samples);
  ASSERT_FALSE(paths.empty());
  std::mt19937 random(1);
  std::size_t resolved = 0;
  for (int turn = 0; turn < 500; ++turn) {
    std::string text = read_text_file(paths[random() % paths.size()]);
    for (auto left = 1 + random() % 8; left > 0; --left) {
      const std::size_t at = random() % (text.size() + 1);
      const std::size_t removed = random() % 16 == 0 ? text.size() : random() % 9;
      text.replace(at, removed, slips[random() % slips.size()]);
    }
    const TextIndex found = index_of(text);
    for (const TextIndex::Mention& mention : found.mentions) {
      ASSERT_EQ(found.files.line(mention.where).substr(mention.where.column - 1, mention.name.size()),
                mention.name)
          << text;
      if (mention.symbol == TextIndex::nothing) continue;
      ASSERT_EQ(found.symbols.at(mention.symbol).name, mention.name) << text;
      ++resolved;
    }
  }
  EXPECT_GT(resolved, 5000U);
}

TEST(IndexedText, SaysWhenItsExpansionIsCutShort) {
  std::string macros = "#define M0 x\n";
  std::string inlines = "inline f0() { x }\n";
  for (int i = 1; i <= 300; ++i) {
    macros += "#define M" + std::to_string(i) + " M" + std::to_string(i - 1) + '\n';
    inlines += "inline f" + std::to_string(i) + "() { f" + std::to_string(i - 1) + "() }\n";
  }
  EXPECT_FALSE(index_of(macros + "init { M300 }").is_complete);
  EXPECT_FALSE(index_of(inlines + "init { f300() }").is_complete);
  EXPECT_TRUE(index_of("#define A B\n#define B A\ninline f() { f() }\ninit { A; f() }").is_complete);
}

}  // namespace
}  // namespace trawl::promela
