#include "report/html.hpp"

#include "report/page.inc"

namespace trawl {

void write_html_report(const Result& result, const TextSink& sink, const Hurry& hurry) {
  // Within a script, only `<` could end the text.
  const TextSink data = [&](std::string_view text) {
    std::string escaped;
    for (const char c : text) escaped += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
    sink(escaped);
  };
  constexpr std::string_view mark = "%DATA%";
  const std::string_view page = report_page;
  sink(page.substr(0, page.find(mark)));
  data(R"({"result":)");
  write_envelope(result, data, hurry);
  // A list of pairs, since a name may repeat.
  Json::Array more;
  for (const auto& [name, value] : result.page_data) more.emplace_back(Json::Array{name, value});
  data(R"(,"more":)" + Json(std::move(more)).compact());
  data(R"(,"sources":[)");
  for (const auto& source : result.sources) {
    data(&source == result.sources.data() ? "[" : ",[");
    data(Json(source.first).compact() + ",\"");
    // Piece by piece, since a program may have written the model. No piece ends inside a character.
    for (std::string_view rest = source.second; !rest.empty();) {
      const std::string_view lines = rest.substr(0, rest.find('\n', std::size_t{1} << 16));
      const std::string quoted = Json(lines).compact();
      data(std::string_view(quoted).substr(1, quoted.size() - 2));
      rest.remove_prefix(lines.size());
    }
    data("\"]");
  }
  data("]}");
  sink(page.substr(page.find(mark) + mark.size()));
}

}  // namespace trawl
