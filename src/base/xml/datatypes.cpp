#include "base/xml/datatypes.hpp"

#include <libxml/xmlregexp.h>
#include <libxml/xmlschemastypes.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/xml/document.hpp"
#include "base/xml/silence.hpp"

namespace trawl::xml {
namespace {

xmlSchemaType* built_in(const std::string& name) {
  [[maybe_unused]] static const bool ready = (xmlSchemaInitTypes(), true);
  return xmlSchemaGetPredefinedType(reinterpret_cast<const xmlChar*>(name.c_str()),
                                    reinterpret_cast<const xmlChar*>(schema_space));
}

/// Takes the first of each alternative, and repeats each piece as seldom as it may, but once at least.
class PatternWalk {
 public:
  PatternWalk(std::string_view pattern, std::size_t variant) : rest_(pattern), variant_(variant) {}

  std::string alternatives(std::size_t depth) {
    const std::string first = pieces(depth);
    while (accept('|')) pieces(depth);
    return first;
  }

 private:
  static constexpr std::size_t longest = 1'000, deepest = 50;

  bool accept(char c) { return rest_.starts_with(c) && (rest_.remove_prefix(1), true); }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string pieces(std::size_t depth) {
    std::string text;
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      const std::string one = depth < deepest && accept('(') ? group(depth) : character();
      for (std::size_t left = repetitions(); left > 0 && text.size() < longest; --left) text += one;
    }
    return text;
  }

  std::string group(std::size_t depth) {
    std::string text = alternatives(depth + 1);
    accept(')');
    return text;
  }

  std::size_t repetitions() {
    std::size_t least = 1;
    if (accept('{')) {
      const std::string_view bounds = take(rest_.find('}'));
      std::from_chars(bounds.begin(), bounds.end(), least);
      accept('}');
    } else if (!rest_.empty() && std::string_view("?*+").find(rest_[0]) != std::string_view::npos) {
      take(1);
    }
    return std::min(least, longest);
  }

  std::size_t class_size() const {
    if (rest_.starts_with("\\p") || rest_.starts_with("\\P"))
      return std::min(rest_.find('}'), rest_.size()) + 1;
    if (rest_[0] != '[') return rest_[0] == '\\' ? 2 : 1;
    std::size_t size = 1;
    for (std::size_t open = 1; open > 0 && size < rest_.size(); ++size) {
      if (rest_[size] == '[') ++open;
      if (rest_[size] == ']') --open;
      if (rest_[size] == '\\') ++size;
    }
    return size;
  }

  std::string character() {
    const std::string set(take(class_size()));
    if (set.size() == 1 && set != ".") return set;
    std::string fitting;
    for (char c = '~'; c >= ' '; --c)
      if (matches(set, std::string(1, c))) fitting.insert(std::isalnum(c) != 0 ? 0 : fitting.size(), 1, c);
    return fitting.empty() ? "" : fitting.substr(variant_ % fitting.size(), 1);
  }

  std::string_view rest_;
  std::size_t variant_;
};

}  // namespace

bool is_built_in_type(const std::string& name) { return built_in(name) != nullptr; }

bool is_value_of(const std::string& type, const std::string& text) {
  xmlSchemaType* const found = built_in(type);
  return found != nullptr &&
         xmlSchemaValidatePredefinedType(found, reinterpret_cast<const xmlChar*>(text.c_str()), nullptr) == 0;
}

bool matches(const std::string& pattern, const std::string& text) {
  const Silence silence;
  const std::unique_ptr<xmlRegexp, decltype(&xmlRegFreeRegexp)> compiled(
      xmlRegexpCompile(reinterpret_cast<const xmlChar*>(pattern.c_str())), xmlRegFreeRegexp);
  return compiled && xmlRegexpExec(compiled.get(), reinterpret_cast<const xmlChar*>(text.c_str())) == 1;
}

std::string text_like(const std::string& pattern, std::size_t variant) {
  return PatternWalk(pattern, variant).alternatives(0);
}

}  // namespace trawl::xml
