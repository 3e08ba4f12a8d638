// A node's menu is the list of its arcs' traces. Nodes with one menu have the same alternatives, and most
// models have few menus, so each menu's steps are worked out once.

#include "jobs/testgen/menus.hpp"

#include <bit>
#include <map>
#include <set>

#include "jobs/suite/steps.hpp"

namespace trawl::testgen {
namespace {

/// Each rank holds all menus, with a text for each entry.
constexpr std::size_t most_menu_entries = 1 << 16;

/// Each entry is the first Arc::word with its trace.
using Menu = std::vector<std::uint32_t>;

bool is_deterministic(const Menu& menu, const Graph& graph) {
  std::set<std::uint32_t> letters;
  return std::ranges::all_of(menu, [&](std::uint32_t word) {
    return !graph.traces[word].empty() && letters.insert(graph.alphabet.at(graph.traces[word], 0)).second;
  });
}

/// By Arc::word, the first word with the same trace.
std::vector<std::uint32_t> first_words_alike(const Graph& graph) {
  std::map<std::string_view, std::uint32_t> by_trace;
  std::vector<std::uint32_t> first_word;
  for (const std::string& trace : graph.traces)
    first_word.push_back(by_trace.try_emplace(trace, first_word.size()).first->second);
  return first_word;
}

/// Numbers the menus of some slots. Nothing if one of them is not deterministic, or if there are too many.
std::optional<std::vector<Menu>> menus_of(const Graph& graph, std::span<const std::uint32_t> first_word,
                                          engine::IdRange slots, std::span<std::uint32_t> by_slot) {
  std::vector<Menu> menus;
  std::map<Menu, std::uint32_t> numbers;
  std::size_t entries = 0;
  Menu menu;
  for (std::size_t slot = slots.begin; slot < slots.end; ++slot) {
    bool is_as_before = slot > slots.begin && graph.out.degree(slot) == menu.size();
    menu.resize(graph.out.degree(slot));
    for (std::size_t i = 0; i < menu.size(); ++i) {
      const std::uint32_t word = first_word[graph.out.arc(slot, i).word];
      is_as_before &= std::exchange(menu[i], word) == word;
    }
    if (is_as_before) {
      by_slot[slot] = by_slot[slot - 1];
      continue;
    }
    const auto [entry, is_new] = numbers.try_emplace(menu, menus.size());
    by_slot[slot] = entry->second;
    if (!is_new) continue;
    if ((entries += menu.size()) > most_menu_entries || !is_deterministic(menu, graph)) return {};
    menus.push_back(menu);
  }
  return menus;
}

/// Makes each arc's word the entry of its node's menu.
void relabel_by_menus(const Graph& graph, engine::IdRange slots, std::span<const std::uint32_t> by_slot,
                      std::span<const std::uint32_t> first_entries) {
  for (std::size_t slot = slots.begin; slot < slots.end; ++slot)
    for (std::size_t i = 0, first = graph.out.first(slot), degree = graph.out.degree(slot); i < degree; ++i) {
      Arc arc = graph.out.arc(first + i);
      arc.word = first_entries[by_slot[slot]] + static_cast<std::uint32_t>(i);
      graph.out.table().set_label(first + i, arc.label());
    }
}

/// As Configurations::steps() gives them for a state with this menu, but without targets.
std::vector<iolts::Configurations::Step> steps_of(const Menu& menu, const Graph& graph,
                                                  iolts::Configurations& symbols) {
  std::vector<iolts::Configurations::Step> steps;
  for (const std::uint32_t word : menu)
    steps.push_back({symbols.symbol_id(graph.alphabet.bytes(graph.alphabet.at(graph.traces[word], 0)))});
  if (std::ranges::none_of(steps,
                           [&](const auto& step) { return symbols.symbol(step.symbol).is_observation(); }))
    steps.push_back({symbols.delta()});
  std::ranges::sort(steps, {}, [&](const auto& step) { return symbols.symbol_bytes(step.symbol); });
  return steps;
}

/// The word's symbols. Between the events of one transition there is no choice, so only the first has any.
engine::Word with_alternatives(std::uint32_t word, const Graph& graph, const iolts::Configurations& symbols,
                               std::span<const iolts::Configurations::Step> steps) {
  const std::string& trace = graph.traces[word];
  iolts::Symbol first = graph.alphabet.symbol(graph.alphabet.at(trace, 0));
  const std::string others = suite::alternatives(symbols, steps, first);
  first.detail = others;
  engine::Word detailed{first.encode()};
  for (std::size_t step = 1; step < graph.alphabet.length(trace); ++step)
    detailed.push_back(graph.alphabet.bytes(graph.alphabet.at(trace, step)));
  return detailed;
}

}  // namespace

std::optional<Closings> read_alternatives(Context& context, const iolts::System& system, Graph& graph,
                                          bool into_symbols) {
  if (graph.levels() == 0 || graph.level_starts[1] != 1) return {};
  Closings closings{{}, context.work.array<std::uint32_t>(graph.slots())};
  const std::span<std::uint32_t> by_slot = closings.by_slot.values();
  const engine::Team team = context.work.team();
  const std::vector<std::uint32_t> first_word = first_words_alike(graph);
  std::vector<std::optional<std::vector<Menu>>> by_share(team.size());
  team.for_shares(graph.slots(), [&](std::size_t share, engine::IdRange slots) {
    by_share[share] = menus_of(graph, first_word, slots, by_slot);
  });
  if (context.exchange.any(std::ranges::any_of(by_share, std::logical_not()))) return {};
  std::set<Menu> own;
  for (const auto& menus : by_share) own.insert(menus->begin(), menus->end());

  std::map<Menu, std::uint32_t> numbers;
  for (std::vector<Menu>& theirs : engine::gather(context.exchange, std::vector(own.begin(), own.end())))
    for (Menu& menu : theirs) numbers[std::move(menu)];
  std::size_t entries = 0;
  for (const auto& entry : numbers) entries += entry.first.size();
  if (entries > most_menu_entries) return {};

  // From here on a word is an entry of a menu.
  iolts::Configurations symbols(system);
  std::vector<engine::Word> words(1);
  std::vector<std::uint32_t> first_words;
  for (auto& [menu, number] : numbers) {
    number = static_cast<std::uint32_t>(closings.steps.size());
    const std::vector<iolts::Configurations::Step> steps = steps_of(menu, graph, symbols);
    closings.steps.push_back(suite::closing_step(symbols, steps, {}));
    first_words.push_back(static_cast<std::uint32_t>(words.size()));
    for (const std::uint32_t word : menu) words.push_back(with_alternatives(word, graph, symbols, steps));
  }
  team.for_shares(graph.slots(), [&](std::size_t share, engine::IdRange slots) {
    std::vector<std::uint32_t> shared_number;
    for (const Menu& menu : *by_share[share]) shared_number.push_back(numbers.at(menu));
    for (std::uint32_t& menu : by_slot.subspan(slots.begin, slots.size())) menu = shared_number[menu];
  });
  if (!into_symbols) return closings;

  context.work.require_memory(graph.out.table().reserve(graph.out.size(), std::bit_ceil(words.size()) - 1));
  team.for_shares(graph.slots(), [&](std::size_t /*share*/, engine::IdRange slots) {
    relabel_by_menus(graph, slots, by_slot, first_words);
  });
  graph.spell(words);
  return closings;
}

}  // namespace trawl::testgen
