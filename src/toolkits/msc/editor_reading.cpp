#include "toolkits/msc/editor_reading.hpp"

#include <strings.h>

#include <filesystem>
#include <optional>
#include <set>

#include "base/files.hpp"
#include "base/lexer.hpp"
#include "lang/msc/scenario.hpp"
#include "lang/msc/text/parse.hpp"

namespace trawl::msc {

void read_for_editor(const std::string& path) {
  namespace fs = std::filesystem;
  if (::strcasecmp(fs::path(path).extension().c_str(), ".scn") == 0) return (void)read_scenarios(path);
  const LexerRules rules;
  if (const std::string text = read_text_file(path); !Lexer(text, 0, rules).next().is("bind"))
    return (void)read_charts({path});

  std::set<std::string> neighbours;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::path(path).parent_path()))
    if (entry.path() != path && entry.path().extension() == ".msc" && entry.is_regular_file())
      neighbours.insert(entry.path());
  // The assertion that is meant is the one with which the reading comes furthest.
  std::optional<Diagnostic> furthest;
  for (const std::string& neighbour : neighbours) {
    try {
      return (void)read_charts({neighbour, path});
    } catch (const InputError& error) {
      const Place& place = error.diagnostic().place;
      if (place.file == path && (!furthest || place.line > furthest->place.line))
        furthest = error.diagnostic();
    }
  }
  if (furthest) throw InputError(*furthest);
}

}  // namespace trawl::msc
