#include "toolkits/tropos/actor_diagram.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/markup.hpp"
#include "lang/tropos/text/parse.hpp"

namespace trawl::tropos {
namespace {

bool joins_actors(const Class& one) { return one.dependency || one.kind == Class::Kind::message; }

/// The actor that owns it, depends or sends (0), or that is depended on or receives (1).
ClassId party_of(const Class& one, std::size_t which) { return one.attributes[which].sort.target; }

std::string caption_of(const Class& one) {
  constexpr const char* modes[] = {"", "", " (maintain)", " (achieve&maintain)", " (avoid)"};
  return one.name.text + modes[static_cast<std::size_t>(one.mode)];
}

/// By actor, its own goals, tasks, softgoals and resources.
std::map<ClassId, std::vector<ClassId>> elements_by_actor(const Requirements& model) {
  std::map<ClassId, std::vector<ClassId>> actors;
  for (ClassId id = 0; id < model.classes.size(); ++id) {
    const Class& one = model.classes[id];
    if (one.kind == Class::Kind::actor) actors[id];
    if (one.has_mode() && !one.dependency) actors[party_of(one, 0)].push_back(id);
    if (joins_actors(one)) actors[party_of(one, 0)], actors[party_of(one, 1)];
  }
  return actors;
}

std::string diagram_in_dot(const Requirements& model) {
  constexpr const char* looks[] = {"",
                                   "shape=circle, style=solid",
                                   "style=rounded",
                                   "shape=hexagon, style=solid",
                                   "style=\"rounded,dashed\"",
                                   "style=solid",
                                   "shape=note, style=solid"};
  const auto node = [&](ClassId id) {
    const Class& one = model.classes[id];
    return fmt::format("{} [label={}, {}];\n", dot_text(one.name.text), dot_text(caption_of(one)),
                       looks[static_cast<std::size_t>(one.kind)]);
  };
  const auto arrow = [&](ClassId from, ClassId to, const char* look) {
    return fmt::format("{} -> {} [{}];\n", dot_text(model.classes[from].name.text),
                       dot_text(model.classes[to].name.text), look);
  };
  std::string text = "digraph actors {\nnode [shape=box, style=rounded];\n";
  for (const auto& [actor, elements] : elements_by_actor(model)) {
    text += fmt::format("subgraph cluster_{} {{\nstyle=dashed;\n{}", actor, node(actor));
    for (const ClassId element : elements) text += node(element);
    text += "}\n";
    for (const ClassId element : elements) {
      const std::optional<ClassId> parent = model.classes[element].parent;
      text += arrow(parent.value_or(actor), element,
                    parent ? "dir=back, arrowtail=empty" : "dir=none, style=dotted");
    }
  }
  for (ClassId id = 0; id < model.classes.size(); ++id)
    if (const Class& one = model.classes[id]; joins_actors(one)) {
      const char* const look = one.dependency ? "label=D" : "style=dashed";
      text += node(id) + arrow(party_of(one, 0), id, look) + arrow(id, party_of(one, 1), look);
    }
  return text + "}\n";
}

/// Each actor is a column, with its elements as an outline. Below the columns, each dependency and message
/// has a row between the lines that hang from its two actors. So nothing can overlap, at any size.
class ActorPicture {
 public:
  explicit ActorPicture(const Requirements& model) : model_(model) {}

  std::string draw() && {
    int gap = 0;
    for (const Class& one : model_.classes)
      if (joins_actors(one)) gap = std::max(gap, width_of(caption_of(one)) + 2 * arrow_length);
    int x = margin;
    for (const auto& [actor, elements] : elements_by_actor(model_)) {
      const int width = draw_actor(actor, elements, x);
      x += std::max(width + margin, gap);
    }
    width_ = x;
    for (const Class& one : model_.classes)
      if (joins_actors(one)) draw_link(one);
    for (const auto& [actor, foot] : feet_)
      lines_ +=
          fmt::format("<path d=\"M{} {}V{}\" class=\"life\"/>\n", foot.first, foot.second, height_ + margin);
    return fmt::format(
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<title>Actors, goals and dependencies</title>
<style>
text {{ font: 12px "DejaVu Sans Mono", monospace; fill: #1b1f24; text-anchor: middle }}
path {{ fill: none; stroke: #57606a }} .life {{ stroke: #8c959f }} .link {{ marker-end: url(#head) }}
.boundary {{ fill: #f6f8fa; stroke: #8c959f; stroke-dasharray: 6 4 }} .sent {{ stroke-dasharray: 4 4 }}
g > :first-child {{ fill: #eaf1fb; stroke: #24405f }} .softgoal > :first-child {{ stroke-dasharray: 3 2 }}
.message > :first-child {{ fill: #fff }} .actor > :first-child {{ fill: #24405f }} .actor text {{ fill: #fff }}
</style>
<marker id="head" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="8" markerHeight="8" orient="auto"><polygon points="0,0 10,5 0,10" fill="#57606a"/></marker>
<rect width="{0}" height="{1}" fill="#fff"/>
{2}{3}{4}</svg>
)svg",
        width_ + margin, height_ + 2 * margin, boundaries_, lines_, shapes_);
  }

 private:
  static constexpr int margin = 16, row = 34, shape_height = 24, indent = 28, arrow_length = 36;

  /// The font has one width, of 7.3 pixels.
  static int width_of(const std::string& text) {
    return static_cast<int>(text.size()) * 73 / 10 + 2 * margin;
  }

  /// Returns where it ends on the right.
  int draw_shape(const Class& one, const std::string& caption, int x, int y) {
    constexpr const char* kinds[] = {"entity", "actor", "goal", "task", "softgoal", "resource", "message"};
    constexpr int half = shape_height / 2;
    const int width = width_of(caption);
    const bool is_round = one.kind != Class::Kind::resource && one.kind != Class::Kind::message;
    const std::string outline =
        one.kind == Class::Kind::task
            ? fmt::format(R"(<path d="M{0} {1}l{2} -{2}h{3}l{2} {2}l-{2} {2}h-{3}z"/>)", x, y + half, half,
                          width - 2 * half)
            : fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="{}"/>)", x, y, width,
                          shape_height, is_round ? half : 0);
    shapes_ += fmt::format("<g class=\"{}\">{}<text x=\"{}\" y=\"{}\">{}</text></g>\n",
                           kinds[static_cast<std::size_t>(one.kind)], outline, x + width / 2, y + half + 4,
                           markup_text(caption));
    return x + width;
  }

  /// Returns its width.
  int draw_actor(ClassId actor, const std::vector<ClassId>& elements, int left) {
    std::map<ClassId, std::vector<ClassId>> parts;
    for (const ClassId id : elements) {
      const std::optional<ClassId> parent = model_.classes[id].parent;
      parts[parent && std::ranges::binary_search(elements, *parent) ? *parent : actor].push_back(id);
    }
    struct Pending {
      ClassId id, above;
      int x, top_of_above;
    };
    int y = 2 * margin, right = left;
    for (std::vector<Pending> stack{{actor, actor, left + margin, 0}}; !stack.empty(); y += row) {
      const Pending next = stack.back();
      stack.pop_back();
      const Class& one = model_.classes[next.id];
      std::string caption = caption_of(one);
      if (one.parent && *one.parent != next.above)
        caption += ", part of " + model_.classes[*one.parent].name.text;
      right = std::max(right, draw_shape(one, caption, next.x, y));
      if (next.id != actor)
        lines_ += fmt::format("<path d=\"M{} {}V{}H{}\"/>\n", next.x - indent / 2,
                              next.top_of_above + shape_height, y + shape_height / 2, next.x);
      const std::vector<ClassId>& below = parts[next.id];
      for (auto part = below.rbegin(); part != below.rend(); ++part)
        stack.push_back({*part, next.id, next.x + indent, y});
    }
    boundaries_ +=
        fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" rx=\"16\" class=\"boundary\"/>\n",
                    left, margin, right + margin - left, y - margin);
    feet_[actor] = {left + margin + indent / 2, y};
    height_ = std::max(height_, y);
    return right + margin - left;
  }

  void draw_link(const Class& one) {
    const int from = feet_.at(party_of(one, 0)).first, to = feet_.at(party_of(one, 1)).first;
    const int y = (height_ += row) - shape_height / 2, width = width_of(caption_of(one));
    const int near = from + (to < from ? -arrow_length : arrow_length),
              far = near + (to < from ? -width : width);
    draw_shape(one, caption_of(one), std::min(near, far), y - shape_height / 2);
    const char* const look = one.dependency ? "link" : "link sent";
    const std::string onwards = from == to ? fmt::format("M{} {}H{}", near, y + shape_height / 3, to)
                                           : fmt::format("M{} {}H{}", far, y, to);
    lines_ += fmt::format("<path d=\"M{} {}H{}\" class=\"{}\"/>\n<path d=\"{}\" class=\"{}\"/>\n", from, y,
                          near, look, onwards, look);
    width_ = std::max(width_, far);
  }

  const Requirements& model_;
  std::string boundaries_, lines_, shapes_;
  std::map<ClassId, std::pair<int, int>> feet_;  ///< by actor, where its line starts
  int width_ = 0, height_ = 0;
};

}  // namespace
}  // namespace trawl::tropos

namespace trawl {

int export_actor_diagram(Session& session, const ExportOptions& options) {
  if (options.model.read.paths.size() > 1 || !options.model.read.outside.empty())
    throw InputError("a diagram is made from a model alone, without processes or bounds");
  const Sources read = read_model(options.model).sources;
  SourceMap sources;
  const std::uint32_t file = sources.add(read.files.front().name, read.files.front().text);
  const tropos::Requirements model = tropos::parse_requirements(sources, file);
  return write_export(
      session, options,
      options.format == "dot" ? tropos::diagram_in_dot(model) : tropos::ActorPicture(model).draw());
}

}  // namespace trawl
