// Two jugs and a tap: can the big jug be made to hold exactly GOAL litres?
//
//   jugs check --invariant '!measured' --shortest
//   jugs check -D BIG=6 --ltl '[] !measured'
//   jugs testgen --criterion transitions -o suite

#include <algorithm>
#include <trawl/struct_model.hpp>

namespace {

struct Jugs {
  int big = 0;
  int small = 0;
};

trawl::Definition define_jugs(trawl::Parameters& parameters) {
  const auto litres = [&](const char* name, int by_default) {
    return static_cast<int>(parameters.number(name, by_default, 1, 1'000'000));
  };
  const int big = litres("BIG", 5);
  const int small = litres("SMALL", 3);
  const int goal = litres("GOAL", 4);

  trawl::Rules<Jugs> rules;
  rules.actors = {"cook"};
  rules.moves = [=](const Jugs& now, trawl::Moves<Jugs>& moves) {
    if (now.big < big) moves.add("fill big", {big, now.small});
    if (now.small < small) moves.add("fill small", {now.big, small});
    if (now.big > 0) moves.add("empty big", {0, now.small});
    if (now.small > 0) moves.add("empty small", {now.big, 0});
    if (const int poured = std::min(now.big, small - now.small); poured > 0)
      moves.add("pour big into small", {now.big - poured, now.small + poured});
    if (const int poured = std::min(now.small, big - now.big); poured > 0)
      moves.add("pour small into big", {now.big + poured, now.small - poured});
  };
  rules.variables = [](const Jugs& now) -> std::vector<trawl::Variable> {
    return {{"big", std::to_string(now.big), true}, {"small", std::to_string(now.small), true}};
  };
  rules.conditions = {{"measured", [=](const Jugs& now) { return now.big == goal; }},
                      {"dry", [](const Jugs& now) { return now.big + now.small == 0; }}};
  return trawl::define(rules);
}

}  // namespace

int main(int argc, char** argv) { return trawl::run_program(argc, argv, "jugs", define_jugs); }
