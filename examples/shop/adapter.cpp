// Lets `trawl test` drive shop.c. With --bug, the shop has its planted bug.

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <nlohmann/json.hpp>
#include <string>

#include "shop.h"

// With --protocol-fds, standard input and output are free for prints and debuggers.
static FILE* stream(const char* variable, const char* mode, FILE* standard) {
  const char* const descriptor = std::getenv(variable);
  return descriptor != nullptr ? fdopen(std::atoi(descriptor), mode) : standard;
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "--bug";
  std::deque<std::string> outputs;
  FILE* const requests = stream("TRAWL_REQUEST_FD", "r", stdin);
  FILE* const replies = stream("TRAWL_REPLY_FD", "w", stdout);
  char* line = nullptr;
  for (std::size_t room = 0; getline(&line, &room, requests) > 0;) {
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
    std::fprintf(replies, "%s\n", reply.dump().c_str());
    std::fflush(replies);
  }
  std::free(line);
}
