#include "lang/bpel/run/invention.hpp"

#include <fmt/core.h>

#include "base/markup.hpp"

namespace trawl::bpel {
namespace {

class Inventor {
 public:
  Inventor(const Shape& shape, Choices& choices, Effects& effects)
      : shape_(shape), choices_(choices), effects_(effects) {}

  std::string element(std::size_t index, std::string_view outer_space) {
    const Shape::Node& node = shape_.nodes[index];
    Content content{node.name.space};
    for (const std::size_t child : node.children) add(child, content);
    return xml::wrapped(node.name, content.children, outer_space, content.attributes);
  }

  void note(const Shape::Node& node) {
    effects_.remarks.insert(effects_.remarks.end(), node.remarks.begin(), node.remarks.end());
    effects_.is_sample = effects_.is_sample || node.is_sampled;
  }

 private:
  struct Content {
    std::string space;
    std::string attributes;
    std::string children;
  };

  void add(std::size_t index, Content& content) {
    const Shape::Node& node = shape_.nodes[index];
    note(node);
    const auto chosen = static_cast<std::ptrdiff_t>(choices_.choose(node.counts.size()));
    for (std::size_t left = *std::next(node.counts.begin(), chosen); left > 0; --left)
      add_one(index, content);
    if (content.children.size() > largest_part) throw Outgrown();
  }

  void add_one(std::size_t index, Content& content) {
    const Shape::Node& node = shape_.nodes[index];
    const std::string value =
        node.has_value() ? markup_text(node.values[choices_.choose(node.values.size())]) : "";
    switch (node.kind) {
      case Shape::Node::Kind::element:
        content.children += element(index, content.space);
        return;
      case Shape::Node::Kind::attribute:
        content.attributes += node.name.space.empty()
                                  ? fmt::format(" {}=\"{}\"", node.name.local, value)
                                  : fmt::format(" xmlns:n{0}=\"{1}\" n{0}:{2}=\"{3}\"", index,
                                                xml::escaped(node.name.space), node.name.local, value);
        return;
      case Shape::Node::Kind::text:
        content.children += value;
        return;
      case Shape::Node::Kind::sequence:
        for (const std::size_t child : node.children) add(child, content);
        return;
      case Shape::Node::Kind::choice:
        if (!node.children.empty())
          add(node.children[node.tries_all_children ? choices_.choose(node.children.size()) : 0], content);
    }
  }

  const Shape& shape_;
  Choices& choices_;
  Effects& effects_;
};

}  // namespace

std::string invented(const Inlet& inlet, Choices& choices, Effects& effects) {
  Inventor inventor(inlet.shape, choices, effects);
  inventor.note(inlet.shape.nodes[inlet.top]);
  return inventor.element(inlet.top, {});
}

}  // namespace trawl::bpel
