#include "jobs/simulate/prompt.hpp"

#include <fmt/core.h>

#include <iostream>
#include <sstream>

#include "base/units.hpp"
#include "report/steps.hpp"

namespace trawl {
namespace {

constexpr std::size_t most_choices_listed = 100;

std::string menu_of(Narrator& narrator) {
  std::string menu;
  const std::size_t count = narrator.walker().edges().size();
  for (std::uint32_t choice = 0; choice < std::min(count, most_choices_listed); ++choice) {
    const StepStory story = narrator.preview(choice);
    const Place place = story.parts.empty() ? Place() : story.parts.front().place;
    menu += fmt::format("  [{}] {}:{}: {}\n", choice + 1, printable(place.file), place.line,
                        printable(one_line(story)));
  }
  if (count > most_choices_listed) menu += fmt::format("  ... up to [{}]\n", count);
  return menu;
}

}  // namespace

Answer ask_for_step(Console& console, Narrator& narrator) {
  const std::size_t count = narrator.walker().edges().size();
  console.print(menu_of(narrator));
  for (;;) {
    console.print(fmt::format("Choose 1 to {}, or ? for help: ", count));
    std::string line;
    if (!std::getline(std::cin, line)) {
      console.print("\n");
      return {Answer::Kind::quit};
    }
    std::string word;
    std::string amount = "1";
    std::istringstream(line) >> word >> amount;
    if (const auto number = parse_count(word); number && *number >= 1 && *number <= count)
      return {Answer::Kind::take, static_cast<std::uint32_t>(*number - 1)};
    if (const auto number = parse_count(amount); (word.empty() || word == "r") && number && *number > 0)
      return {Answer::Kind::random, static_cast<std::uint32_t>(std::min<std::uint64_t>(*number, UINT32_MAX))};
    if (word == "b") return {Answer::Kind::back};
    if (word == "q") return {Answer::Kind::quit};
    if (word == "v") {
      StepPrinter printer(console, {});
      printer.print_values("Values", narrator.variables());
      printer.print_positions("Where each process is", narrator.positions());
    } else {
      console.print(
          "  NUMBER  take that step      Enter  take any step      r N  make N choices at random\n"
          "  b       go back one choice  v      show the variables  q    quit\n");
    }
  }
}

}  // namespace trawl
