// A library model with a symmetry: four dials that each turn through five positions.
#include <algorithm>
#include <array>

#include "trawl/struct_model.hpp"

namespace {

constexpr std::uint8_t positions = 5;
using Dials = std::array<std::uint8_t, 4>;

trawl::Definition define_dials(trawl::Parameters& /*parameters*/) {
  trawl::Rules<Dials> rules;
  rules.moves = [](const Dials& now, trawl::Moves<Dials>& moves) {
    for (std::size_t dial = 0; dial < now.size(); ++dial) {
      Dials next = now;
      next[dial] = (now[dial] + 1) % positions;
      moves.add("turn " + std::to_string(dial), next, static_cast<std::uint16_t>(dial));
    }
  };
  rules.conditions = {{"spread", [](const Dials& now) {
                         return std::ranges::is_permutation(now, Dials{0, 1, 2, 3});
                       }}};
  rules.representative = [](Dials& dials) { std::ranges::sort(dials); };
  return trawl::define(rules);
}

}  // namespace

int main(int argc, char** argv) { return trawl::run_program(argc, argv, "dials", define_dials); }
