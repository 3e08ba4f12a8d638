#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/xml/uri.hpp"
#include "lang/bpel/rules/rules.hpp"
#include "lang/bpel/text/xpath.hpp"

namespace trawl::bpel {
namespace {

namespace fs = std::filesystem;

bool is_plain_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::string location_of(xml::Element import) {
  return import.attribute(import.parent()->name() == "schema" ? "schemaLocation" : "location").value_or("");
}

void add_called_sheets(xml::Element element, std::vector<std::string>& paths) {
  const std::string text = element.own_text();
  if (element.name() != "documentation" && element.name() != "literal" &&
      text.find("doXslTransform") != text.npos) {
    const std::vector<XPathToken> tokens = xpath_tokens(element, text);
    for (std::size_t index = 2; index < tokens.size(); ++index)
      if (tokens[index].kind == XPathToken::Kind::string &&
          tokens[index - 2].text.ends_with("doXslTransform"))
        paths.push_back(local_path(element, tokens[index].text));
  }
}

class Gatherer {
 public:
  explicit Gatherer(const ReadOptions& options) : sources_{options} {}

  Sources gather() {
    const ReadOptions& options = sources_.options;
    for (const std::string& path : options.paths)
      if (!add(path))
        throw InputError(Diagnostic{{path}, "this file is named twice", "", "--bound N allows N instances"});
    bool names_wsdl = false;
    for (const OutsideText& setting : options.outside)
      if (setting.name == "--wsdl") names_wsdl = (add(setting.text), true);
    for (std::size_t next = 0; next < sources_.files.size(); ++next) {
      const bool is_sheet = sheets_.contains(sources_.files[next].name);
      // One that is missing is a fault of the run that needs it.
      for (const std::string& path : style_sheets_named_in(sources_.files[next], is_sheet))
        if (is_plain_file(path) && add(path)) sheets_.insert(path);
      if (is_sheet) continue;
      const xml::Document document(sources_.files[next].name, sources_.files[next].text);
      const xml::Element root = document.root();
      follow_imports(root);
      const fs::path namesake = fs::path(root.place().file).replace_extension(".wsdl");
      if (root.name() == "process" && !root.child("import") && !names_wsdl && is_plain_file(namesake))
        add(namesake);
    }
    return std::move(sources_);
  }

 private:
  bool add(const std::string& path) {
    std::error_code ignored;
    const bool is_new = seen_.insert(fs::weakly_canonical(path, ignored)).second;
    if (is_new) sources_.files.push_back({path, read_file(path)});
    return is_new;
  }

  void follow_imports(xml::Element root) {
    for (const xml::Element child : imports_in(root)) {
      const bool is_schema =
          child.parent()->name() == "schema" || child.attribute("importType") == xml::schema_space;
      const std::string location = location_of(child), path = imported_path(child);
      if (location.empty()) continue;
      const bool is_address = location.find(':') != location.npos;
      if (is_plain_file(path))
        add(path);
      else if (is_address && is_schema)
        sources_.warnings.push_back(
            {child.place(),
             fmt::format("{} is not fetched, so what is asked of its types stays unknown", location)});
      else
        child.fail(fmt::format("the import {} is missing", location),
                   fmt::format("put it at {}; nothing is fetched from the network", path));
    }
  }

  Sources sources_;
  std::set<fs::path> seen_;
  std::set<std::string> sheets_;
};

}  // namespace

std::vector<xml::Element> imports_in(xml::Element root) {
  std::vector<xml::Element> found;
  for (const xml::Element child : root.children()) {
    if (child.name() == "import" || child.name() == "include") found.push_back(child);
    if (child.name() != "types" && child.name() != "schema") continue;
    const std::vector<xml::Element> inner = imports_in(child);
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

std::string local_path(xml::Element at, const std::string& location) {
  std::string path = xml::unescaped_uri(location);
  std::ranges::replace(path, '\\', '/');
  // An address stands for the file of its name beside the importing one.
  if (location.find(':') != location.npos) path.erase(0, path.find_last_of(":/") + 1);
  const fs::path folder = fs::path(at.place().file).parent_path();
  return (folder / path).lexically_normal();
}

std::string imported_path(xml::Element import) {
  const std::string location = location_of(import);
  return location.empty() ? "" : local_path(import, location);
}

std::vector<std::string> style_sheets_named_in(const Sources::File& file, bool is_sheet) {
  std::vector<std::string> paths;
  try {
    const xml::Document document(file.name, file.text);
    if (is_sheet) {
      for (const xml::Element import : imports_in(document.root()))
        paths.push_back(local_path(import, import.attribute("href").value_or("")));
    } else if (document.root().name() == "process") {
      for (const xml::Element element : descendants(document.root())) add_called_sheets(element, paths);
    }
  } catch (const InputError&) {
    // A style sheet that is no XML is a fault of the run that needs it.
    if (!is_sheet) throw;
  }
  return paths;
}

Sources read_with_imports(const ReadOptions& options) { return Gatherer(options).gather(); }

}  // namespace trawl::bpel
