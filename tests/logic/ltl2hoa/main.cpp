// Prints a formula's automaton, or reads an automaton and prints it again, for Spot's ltlcross to judge.

#include <cstdio>

#include "base/files.hpp"
#include "logic/hoa.hpp"
#include "support/formula_text.hpp"

namespace {

std::string translated(const std::string& text) {
  trawl::testing::FormulaText reader;
  const trawl::logic::Formula formula = reader.parse(text);
  return write_hoa(translate(formula), reader.names);
}

std::string read_again(const std::string& path) {
  trawl::logic::HoaFile file = trawl::logic::read_hoa(trawl::read_text_file(path), path);
  std::vector<std::string> names;
  for (const auto& proposition : file.propositions) names.push_back(proposition.text);
  return write_hoa(std::move(file.automaton), names);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count != 2 && (count != 3 || std::string_view(arguments[1]) != "--read")) {
      throw trawl::InputError("usage: ltl2hoa FORMULA | ltl2hoa --read FILE.hoa");
    }
    std::fputs((count == 2 ? translated(arguments[1]) : read_again(arguments[2])).c_str(), stdout);
    return 0;
  } catch (const trawl::InputError& error) {
    std::fputs(render(error.diagnostic(), "error").c_str(), stderr);
    return 2;
  }
}
