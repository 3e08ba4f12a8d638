#include "jobs/suite/ranks.hpp"

#include "model/lts/configurations.hpp"
#include "report/json.hpp"

namespace trawl::suite {
namespace {

std::vector<std::string> as_texts(const std::vector<engine::Bytes>& messages) {
  std::vector<std::string> texts;
  for (const engine::Bytes& bytes : messages) texts.emplace_back(iolts::as_text(bytes));
  return texts;
}

}  // namespace

std::vector<std::string> gather_texts(engine::Exchange& exchange, std::string_view mine) {
  return as_texts(exchange.all_gather(iolts::as_state(mine)));
}

std::string least_text(engine::Exchange& exchange, std::string_view mine) {
  std::string least;
  for (const std::string& text : gather_texts(exchange, mine))
    if (!text.empty() && (least.empty() || text < least)) least = text;
  return least;
}

std::vector<std::string> texts_to_first(engine::Exchange& exchange, std::string_view mine) {
  std::vector<engine::Bytes> outgoing(static_cast<std::size_t>(exchange.size()));
  outgoing.front().assign(iolts::as_state(mine).begin(), iolts::as_state(mine).end());
  const std::vector<engine::Bytes> arrived = exchange.all_to_all(std::move(outgoing));
  return exchange.rank() == 0 ? as_texts(arrived) : std::vector<std::string>();
}

void fail_together(engine::Exchange& exchange, const std::function<void()>& work) {
  std::string mine;
  try {
    work();
  } catch (const InputError& error) {
    const Diagnostic& d = error.diagnostic();
    mine = Json(Json::Array{d.place.file, d.place.line, d.place.column, d.message, d.source_line, d.hint})
               .compact();
  }
  const std::string agreed = least_text(exchange, mine);
  if (agreed.empty()) return;
  const Json::Array parts = Json::parse(agreed).array();
  const auto number = [&](std::size_t i) { return static_cast<std::uint32_t>(parts[i].count()); };
  throw InputError(
      {{parts[0].string(), number(1), number(2)}, parts[3].string(), parts[4].string(), parts[5].string()});
}

}  // namespace trawl::suite
