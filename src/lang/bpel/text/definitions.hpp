#pragma once

#include <map>
#include <set>

#include "lang/bpel/text/syntax.hpp"
#include "model/specification.hpp"

namespace trawl::bpel {

/// A schema may derive a type from itself, so a chain of derivations is followed no further than this.
inline constexpr std::size_t longest_derivation = 100;

/// What the WSDL and schema files define.
class Definitions {
 public:
  /// Throws InputError for a file of another kind.
  void add(const xml::Document& document);
  /// Notes the schemas that a process imports, which may be missing.
  void add_imports(xml::Element process);

  /// `kind` is the defining element's name. A name in no known namespace finds one with its local part.
  [[nodiscard]] std::optional<xml::Element> find(const std::string& kind, const QualifiedName& name) const;
  [[nodiscard]] std::optional<xml::Element> operation(const QualifiedName& port_type,
                                                      const std::string& name) const;
  [[nodiscard]] std::optional<xml::Element> alias(const QualifiedName& property,
                                                  const Variable& variable) const;
  [[nodiscard]] Variable message(const QualifiedName& type) const;
  /// The built-in type that a simple type comes from, such as "boolean". Empty for any other.
  [[nodiscard]] std::string base_of(QualifiedName type) const;
  /// A short text that tells it from every other message, element and type.
  [[nodiscard]] std::string key_of(const std::string& kind, const QualifiedName& name) const;
  /// The element, and those that may stand in its place.
  [[nodiscard]] std::vector<xml::Element> substitutes(const QualifiedName& head) const;
  /// Whether another complex type adds to it.
  [[nodiscard]] bool is_extended(const QualifiedName& type) const { return extended_.contains(type); }
  /// Whether the namespace's schema is imported or included, and its file is not there.
  [[nodiscard]] bool is_missing(const std::string& space) const;
  /// The root of each file, and of one by its path.
  [[nodiscard]] std::vector<xml::Element> files() const;
  [[nodiscard]] std::optional<xml::Element> file(const std::string& path) const;
  [[nodiscard]] const std::vector<xml::Element>& schemas() const noexcept { return schemas_; }

 private:
  void add_children(xml::Element parent);

  std::vector<xml::Document> documents_;
  std::multimap<std::pair<std::string, std::string>, xml::Element> by_name_;
  std::vector<xml::Element> schemas_;
  std::multimap<QualifiedName, xml::Element> substitutes_;
  std::set<QualifiedName> extended_;
  std::set<std::string> imported_;
  std::set<std::string> defined_;
  /// By the path of an included schema that has not been added, the namespace of the first that includes it.
  std::map<std::string, std::string> includers_;
};

/// The target namespace of the schema or WSDL file in which an element stands.
[[nodiscard]] std::string target_space(xml::Element element);
/// An attribute that holds a qualified name. Empty if there is none.
[[nodiscard]] QualifiedName name_in(xml::Element element, const char* attribute);

/// The `import` and `include` elements of a file.
[[nodiscard]] std::vector<xml::Element> imports_in(xml::Element root);
/// The local file that one of them stands for. Empty if it has no location.
[[nodiscard]] std::string imported_path(xml::Element import);
/// The local file that a location in the element's file stands for.
[[nodiscard]] std::string local_path(xml::Element at, const std::string& location);
/// The paths of those that a process calls, or that a style sheet includes.
[[nodiscard]] std::vector<std::string> style_sheets_named_in(const Sources::File& file, bool is_sheet);

/// Language::read: the named files, and then all that they import. Only local files are read.
[[nodiscard]] Sources read_with_imports(const ReadOptions& options);

}  // namespace trawl::bpel
