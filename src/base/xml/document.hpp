#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"

struct _xmlDoc;
struct _xmlNode;

namespace trawl::xml {

inline constexpr const char* schema_space = "http://www.w3.org/2001/XMLSchema";
inline constexpr const char* instance_space = "http://www.w3.org/2001/XMLSchema-instance";

/// A name with its namespace.
struct QualifiedName {
  std::string space;
  std::string local;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the generated comparison with 0 for a pointer's
  friend auto operator<=>(const QualifiedName&, const QualifiedName&) = default;
};

/// An element of a Document, which must outlive it.
class Element {
 public:
  explicit Element(_xmlNode* node) : node_(node) {}

  /// Without its prefix.
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view space() const;
  [[nodiscard]] QualifiedName full_name() const { return {std::string(space()), std::string(name())}; }
  [[nodiscard]] Place place() const;
  /// One of that name in a namespace is another attribute.
  [[nodiscard]] std::optional<std::string> attribute(const char* name) const;
  [[nodiscard]] std::vector<QualifiedName> attribute_names() const;
  /// Throws InputError if it is missing.
  [[nodiscard]] std::string required(const char* name) const;
  /// The same, unless it could be the name of an element.
  [[nodiscard]] std::string required_name(const char* name) const;
  /// Resolves "prefix:local" as it stands here. An unknown prefix gives no namespace.
  [[nodiscard]] QualifiedName qualified(std::string_view text) const;
  /// All the text within it.
  [[nodiscard]] std::string text() const;
  /// The text beside its child elements.
  [[nodiscard]] std::string own_text() const;
  /// The child elements, or those of one name.
  [[nodiscard]] std::vector<Element> children(std::string_view name = {}) const;
  [[nodiscard]] std::optional<Element> child(std::string_view name) const;
  [[nodiscard]] std::optional<Element> parent() const;
  void set_attribute(const char* name, const std::string& value) const;
  /// From now on qualified() gives that namespace to a name without a prefix, unless the element declares
  /// another.
  void offer_default_space(const std::string& space) const;
  /// Takes it out of its document. It must not be used again.
  void remove() const;
  [[noreturn]] void fail(std::string message, std::string hint = {}) const;

  [[nodiscard]] _xmlNode* node() const noexcept { return node_; }

 private:
  _xmlNode* node_;
};

class Document {
 public:
  /// In the encoding that the bytes declare. Nothing is loaded from elsewhere, and a document type that
  /// declares entities is refused. Elements nest 256 deep at most. Throws InputError.
  Document(const std::string& file, std::string_view bytes);

  [[nodiscard]] Element root() const;
  [[nodiscard]] bool holds(const _xmlNode* node) const;

 private:
  std::shared_ptr<_xmlDoc> document_;
};

/// The same text for the same tree: without prefixes, comments and the space between elements.
[[nodiscard]] std::string canonical(Element element);
/// An element around `content`, which is XML already. It declares its namespace if that is not `outer_space`.
[[nodiscard]] std::string wrapped(const QualifiedName& name, std::string_view content,
                                  std::string_view outer_space = {}, std::string_view attributes = {});
/// Whether it is a name without a prefix.
[[nodiscard]] bool is_name(const std::string& text);
/// For text and for attribute values.
[[nodiscard]] std::string escaped(std::string_view text);
/// The items of a list that space separates.
[[nodiscard]] std::vector<std::string> words(std::string_view text);
[[nodiscard]] std::string_view trimmed(std::string_view text);
/// As by normalize-space().
[[nodiscard]] std::string collapsed(std::string_view text);

}  // namespace trawl::xml
