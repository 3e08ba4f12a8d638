// A model in C++ with an assertion, invariants, and a move that throws. The parameters choose which fail.

#include <stdexcept>
#include <trawl/struct_model.hpp>

namespace {

struct Account {
  int balance = 0;
};

trawl::Definition define_account(trawl::Parameters& parameters) {
  const auto amount = [&](const char* name) { return static_cast<int>(parameters.number(name, 99, 0, 99)); };
  const int asserted = amount("ASSERTED");
  const int promised = amount("PROMISED");
  const int throws_at = amount("THROWS_AT");

  trawl::Rules<Account> rules;
  rules.moves = [=](const Account& now, trawl::Moves<Account>& moves) {
    if (now.balance > 0) moves.add("withdraw", {now.balance - 1});
    if (now.balance == throws_at) throw std::out_of_range("no such balance");
    if (now.balance == 9) return;
    moves.add("deposit", {now.balance + 1});
    moves.assert_that(now.balance < asserted, "the balance stays low");
  };
  rules.variables = [](const Account& now) -> std::vector<trawl::Variable> {
    return {{"balance", std::to_string(now.balance), true}};
  };
  rules.conditions = {{"broken", [](const Account&) -> bool { throw std::runtime_error("unfinished"); }}};
  rules.invariants = {{"covered", [](const Account& now) { return now.balance >= 0; }},
                      {"modest", [=](const Account& now) { return now.balance <= promised; }}};
  return trawl::define(rules);
}

}  // namespace

int main(int argc, char** argv) { return trawl::run_program(argc, argv, "account", define_account); }
