#include "report/html.hpp"

#include "report/envelope.hpp"
#include "report/page.inc"

namespace trawl {

std::string html_report(const Result& result) {
  Json::Array sources;
  for (const auto& [name, text] : result.sources) sources.emplace_back(Json::Array{name, text});
  // Within a script, only `<` could end the text.
  std::string data;
  for (const char c :
       Json(Json::Object{{"result", envelope(result)}, {"sources", std::move(sources)}}).compact())
    data += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  constexpr std::string_view mark = "%DATA%";
  std::string page = report_page;
  return page.replace(page.find(mark), mark.size(), data);
}

}  // namespace trawl
