// Lets `trawl test` drive shop.c. With --bug, the shop has its planted bug.

#include <deque>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

#include "shop.h"

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "--bug";
  std::deque<std::string> outputs;
  for (std::string line; std::getline(std::cin, line);) {
    const auto request = nlohmann::json::parse(line);
    const std::string op = request["op"];
    nlohmann::json reply{{"ok", true}};
    if (op == "reset") {
      shop_open(bug);
      outputs.clear();
    } else if ((op == "input" || op == "observe") && !outputs.empty()) {
      reply = {{"out", outputs.front()}};
      outputs.pop_front();
    } else if (op == "input") {
      if (const char* answer = shop_handle(request["label"].get<std::string>().c_str()))
        outputs.push_back(answer);
    } else if (op == "observe") {
      reply = {{"quiet", true}};  // the shop never speaks unasked, so there is no need to wait
    } else if (op == "state") {
      reply = {{"state", {{"stock", shop_stock()}}}};
    } else if (op != "hello" && op != "quit") {
      reply = {{"error", "unknown request " + op}};
    }
    std::cout << reply << std::endl;
  }
}
