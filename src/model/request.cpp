#include "model/request.hpp"

#include "base/diagnostic.hpp"

namespace trawl {

void Observation::add(const std::string& source) {
  const std::string kind = source.substr(0, source.find('='));
  const std::string argument = source.substr(std::min(kind.size() + 1, source.size()));
  if (source == "print")
    prints = true;
  else if ((kind == "chan" || kind == "change") && !argument.empty())
    (kind == "chan" ? channels : changes).push_back(argument);
  else
    throw InputError("--observe does not know '" + source + "'", "write print, chan=GLOB or change=VARIABLE");
}

}  // namespace trawl
