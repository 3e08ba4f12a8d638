#include "lang/msc/draw/canvas.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/markup.hpp"

namespace trawl::msc {
namespace {

bool continues(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

}  // namespace

int Canvas::width_of(std::string_view text) {
  // From U+0800 on, a character may be as wide as two.
  const std::string shown = well_formed(text);
  const auto cells = std::ranges::count_if(shown, [](char byte) { return !continues(byte); }) +
                     std::ranges::count_if(shown, [](unsigned char byte) { return byte >= 0xE0; });
  return static_cast<int>(cells * 73 / 10 + 1);
}

std::vector<std::string> Canvas::wrapped(std::string_view text) {
  constexpr std::size_t longest = 64;
  std::vector<std::string> lines;
  while (text.size() > longest) {
    std::size_t cut = text.rfind(' ', longest);
    if (cut == text.npos || cut < longest / 2)
      for (cut = longest; cut > longest - 4 && continues(text[cut]);) --cut;
    lines.emplace_back(text.substr(0, cut));
    text.remove_prefix(cut);
  }
  if (!text.empty()) lines.emplace_back(text);
  return lines;
}

void Canvas::reach(int x, int y) {
  width_ = std::max(width_, x);
  height_ = std::max(height_, y);
}

void Canvas::line(int x1, int y1, int x2, int y2, const char* style) {
  back_ +=
      fmt::format("<line x1=\"{}\" y1=\"{}\" x2=\"{}\" y2=\"{}\" class=\"{}\"/>\n", x1, y1, x2, y2, style);
  reach(x2, y2);
}

void Canvas::text(int x, int y, std::string_view text, const char* style) {
  front_ += fmt::format(
      "<rect x=\"{0}\" y=\"{1}\" width=\"{2}\" height=\"15\" class=\"ground\"/><text x=\"{0}\" y=\"{3}\" "
      "class=\"{4}\">{5}</text>\n",
      x, y, width_of(text), y + 12, style, markup_text(text));
  reach(x + width_of(text), y + line_height);
}

void Canvas::box(int x, int y, std::string_view text, const char* style) {
  const int half = width_of(text) / 2 + 8;
  front_ += fmt::format(
      "<g class=\"{}\"><rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"22\" rx=\"9\"/>"
      "<text x=\"{}\" y=\"{}\" text-anchor=\"middle\">{}</text></g>\n",
      style, x - half, y, 2 * half, x, y + 15, markup_text(text));
  reach(x + half, y + 22);
}

void Canvas::frame(int x, int y, int width, int height) {
  back_ += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" class=\"frame\"/>\n", x, y, width,
                       height);
  reach(x + width, y + height);
}

void Canvas::dot(int x, int y, int radius) {
  front_ += fmt::format("<circle cx=\"{}\" cy=\"{}\" r=\"{}\"/>\n", x, y, radius);
  reach(x + radius, y + radius);
}

void Canvas::clock(int x, int y) {
  front_ += fmt::format(
      "<g class=\"clock\"><circle cx=\"{0}\" cy=\"{1}\" r=\"7\"/><path d=\"M{0} {1}v-5m0 5h4\"/></g>\n", x,
      y);
}

void Canvas::arrow(const std::string& path, int right, const char* style) {
  back_ += fmt::format("<path d=\"{}\" class=\"arrow {}\"/>\n", path, style);
  reach(right, 0);
}

void Canvas::message(int from, int to, int y, const char* style) {
  arrow(from == to ? fmt::format("M{} {}h28v8h-28", from, y) : fmt::format("M{} {}H{}", from, y, to),
        from + 28, style);
}

std::string Canvas::finish(std::string_view title) const {
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<title>{2}</title>
<style>
text {{ font: 12px "DejaVu Sans Mono", monospace; fill: #1b1f24; white-space: pre }}
.ground {{ fill: #fff }} .life {{ stroke: #8c959f }} .apart {{ stroke: #8c959f; stroke-dasharray: 4 4 }}
.frame, .clock {{ fill: #fff; stroke: #57606a }}
.arrow {{ fill: none; stroke: #1b1f24; marker-end: url(#head) }}
.task rect {{ fill: #24405f }} .task text {{ fill: #fff }}
.state rect, .final rect {{ fill: #eaf1fb; stroke: #24405f }} .final rect {{ stroke-width: 2.5 }}
.failing rect {{ fill: #ffe9e7; stroke: #c62828; stroke-width: 2.5 }} .failing text, text.failing {{ fill: #c62828 }}
path.failing, line.failing {{ stroke: #c62828 }} path.faint {{ stroke: #8c959f }} text.faint {{ fill: #6e7781 }}
</style>
<marker id="head" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="8" markerHeight="8" orient="auto"><path d="M0 0L10 5L0 10z" fill="#57606a"/></marker>
<rect width="{0}" height="{1}" class="ground"/>
{3}{4}</svg>
)svg",
      width_ + margin, height_ + margin, markup_text(title), back_, front_);
}

}  // namespace trawl::msc
