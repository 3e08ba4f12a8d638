// simulated_search RANKS MODEL [-DNAME=VALUE]...
// Searches all states of a Promela model on ranks that are threads of this process, and prints its counts as
// JSON. One host can simulate far more ranks than it can start under MPI.
#include <fmt/core.h>

#include "engine/bfs/search.hpp"
#include "lang/promela/promela.hpp"

namespace trawl {
namespace {

void search_and_print(int ranks, const ReadOptions& read) {
  const Language& language = promela::language();
  const std::unique_ptr<Specification> specification = language.load(language.read(read));
  const std::unique_ptr<Model> model = specification->build({});
  engine::SearchOptions options{.threads = 1, .memory = 256 << 20, .memory_covers_process = false};
  options.reactions.values.fill(engine::Reaction::ignore);
  engine::simulate_ranks(ranks, 1, [&](engine::Exchange& exchange) {
    const engine::SearchResult result = engine::search(*model, exchange, options);
    std::uint64_t bytes = 0;
    for (const engine::RankStatistics& rank : result.ranks) bytes += rank.bytes_sent;
    if (exchange.rank() == 0)
      fmt::print(R"({{"states": {}, "transitions": {}, "bytes_sent": {}, "imbalance": {}}})"
                 "\n",
                 result.states, result.transitions, bytes, result.imbalance);
  });
}

}  // namespace
}  // namespace trawl

int main(int count, char** arguments) try {
  if (count < 3) {
    std::fputs("usage: simulated_search RANKS MODEL [-DNAME=VALUE]...\n", stderr);
    return 2;
  }
  trawl::ReadOptions read{.paths = {arguments[2]}};
  for (const std::string_view define : std::span(arguments, static_cast<std::size_t>(count)).subspan(3))
    read.defines.emplace_back(define.substr(2));
  trawl::search_and_print(std::stoi(arguments[1]), read);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
