#include "toolkits/contract/contract_mock.hpp"

#include <fmt/core.h>

#include "base/units.hpp"
#include "lang/contract/language.hpp"
#include "lang/contract/mutants.hpp"
#include "report/json.hpp"
#include "toolkits/contract/contract_events.hpp"

namespace trawl::testrun {

ContractMock::ContractMock(contract::Contract contract)
    : contract_(std::move(contract)),
      checker_(contract_, [this](const auto&, auto, const contract::Ruling& ruling,
                                 const auto&) { verdict_ = ruling.verdict; }),
      standing_(contract_) {}

std::string ContractMock::answer(std::string_view request) {
  const std::string file = "the request";
  const std::string padded = std::string(request) + std::string(logs::line_padding + 1, '\n');
  const logs::Line line{std::string_view(padded).substr(0, request.size()), &file};
  try {
    return dispatch(parser_.parse(line), line);
  } catch (const std::runtime_error& error) {
    return Json(Json::Object{{"error", error.what()}}).compact();
  }
}

std::string ContractMock::dispatch(const logs::Value& request, const logs::Line& line) {
  const auto text = [&](std::string_view name) {
    const logs::Value* const value = request.find(name);
    if (value == nullptr) line.fail(fmt::format("\"{}\" is missing", name));
    return value->text;
  };
  const std::string_view op = text("op");
  has_quit_ = op == "quit";
  if (op == "hello" || has_quit_) return R"({"ok":true})";
  if (op != "reset" && op != "event" && op != "expire")
    line.fail(fmt::format("a contract has no request '{}'", op));

  contract::Logged logged;
  if (op == "event") logged = contract::logged_from(contract_, request, line);
  read_time(request, line, logged);
  if (op == "reset" || !std::exchange(has_started_, true)) {
    has_started_ = true;
    standing_ = contract::Standing(contract_);
    checker_.deliver(standing_, {}, logged.is_absolute ? logged.time : 0);
  }
  if (op == "expire") {
    contract::Happening& event = logged.event;
    event = {contract_.name_named(text("name")), contract_.role_named(text("role")), contract::none,
             contract::Status::timeout};
    event.expiring = contract_.slot_named(event.originator, text("set"), event.name);
  }
  if (logged.kind == contract::Logged::Kind::tick) checker_.advance(standing_, *logged.time);
  if (logged.kind == contract::Logged::Kind::event && logged.event.name != contract::init_name)
    checker_.deliver(standing_, logged.event, logged.time);
  return contract::reply_text(contract_, verdict_, standing_);
}

std::unique_ptr<Player> contract_player(const Specification& specification, std::uint64_t mutant) {
  const contract::Contract& rules = contract::as_contract(specification)->contract();
  const std::vector<contract::Mutation> mutations = mutations_of(rules);
  if (mutant > mutations.size())
    throw InputError("this contract has " + show_count(mutations.size(), "mutant"));
  return std::make_unique<ContractMock>(mutant == 0 ? rules : mutated(rules, mutations[mutant - 1]));
}

}  // namespace trawl::testrun
