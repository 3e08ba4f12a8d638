// Whatever is done to a model's text, it is either read or refused with a message. Under the sanitizers this
// also looks for faults that do no visible harm.

#include <glob.h>
#include <gtest/gtest.h>

#include <random>

#include "lang/promela/promela.hpp"
#include "model/replay.hpp"

namespace trawl::promela {
namespace {

std::vector<std::string> sample_model_paths() {
  glob_t found{};
  ::glob("{examples,tests/models,tests/models/*}/*.pml", GLOB_BRACE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

std::string damaged_copy(std::string text, std::mt19937& random) {
  const std::size_t at = random() % text.size();
  const std::size_t length = 1 + random() % 12;
  switch (random() % 4) {
    case 0:
      return text.substr(0, at);
    case 1:
      return text.erase(at, length);
    case 2:
      return text.insert(at, text.substr(random() % text.size(), length));
    default:
      text[at] = static_cast<char>(1 + random() % 255);
      return text;
  }
}

/// Takes the text through every pass, and returns its model if it is one.
std::unique_ptr<Model> fully_built(const Sources& sources) {
  try {
    const std::unique_ptr<Specification> specification = language().load(sources);
    const auto reduced =
        specification->build({.coverage = true, .reductions = Reductions::all(), .native = true});
    if (const NativeCode* const code = reduced->native_code()) {
      EXPECT_FALSE(code->source().empty());
    }
    return specification->build({.step_memory = 1 << 20});
  } catch (const InputError& error) {
    EXPECT_FALSE(error.diagnostic().message.empty());
    EXPECT_FALSE(error.diagnostic().place.file.empty()) << error.what() << '\n' << sources.prepared;
    return nullptr;
  }
}

TEST(DamagedText, IsReadOrRefused) {
  const std::vector<std::string> paths = sample_model_paths();
  ASSERT_FALSE(paths.empty());
  std::size_t read = 0;
  std::size_t refused = 0;
  for (const std::string& path : paths) {
    SCOPED_TRACE(path);
    std::mt19937 random(1);
    Sources sources;
    try {
      sources = language().read({.paths = {path}});
    } catch (const InputError&) {
      continue;
    }
    if (const std::unique_ptr<Model> model = fully_built(sources)) {
      Narrator narrator(*model, 0);
      while (narrator.walker().steps() < 50 && !narrator.walker().edges().empty())
        narrator.tell(static_cast<std::uint32_t>(random() % narrator.walker().edges().size()));
    }
    const std::string whole = sources.prepared;
    for (std::size_t copy = 0; copy < 1 + 2000 / paths.size() && !whole.empty(); ++copy) {
      sources.prepared = damaged_copy(whole, random);
      ++(fully_built(sources) ? read : refused);
    }
  }
  EXPECT_GT(read, 50U);
  EXPECT_GT(refused, 50U);
}

}  // namespace
}  // namespace trawl::promela
