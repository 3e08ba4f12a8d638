#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "lang/bpel/text/definitions.hpp"

namespace trawl::bpel {
namespace {

namespace fs = std::filesystem;

bool is_plain_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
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

  void follow_imports(xml::Element parent) {
    for (const xml::Element child : parent.children()) {
      if (child.name() == "types" || child.name() == "schema") follow_imports(child);
      if (child.name() != "import" && child.name() != "include") continue;
      const bool in_schema = parent.name() == "schema";
      const std::string location = child.attribute(in_schema ? "schemaLocation" : "location").value_or("");
      if (location.empty()) continue;
      // An address stands for the file of its name beside the importing one.
      const bool is_address = location.find(':') != location.npos;
      const fs::path path = (fs::path(child.place().file).parent_path() /
                             (is_address ? location.substr(location.find_last_of(":/") + 1) : location))
                                .lexically_normal();
      if (is_plain_file(path))
        add(path);
      else if (is_address && in_schema)
        sources_.warnings.push_back(
            {child.place(), fmt::format("{} is not fetched, so its types count as text", location)});
      else
        child.fail(fmt::format("the import {} is missing", location),
                   fmt::format("put it at {}; nothing is fetched from the network", path.string()));
    }
  }

  Sources sources_;
  std::set<fs::path> seen_;
};

}  // namespace

Sources read_with_imports(const ReadOptions& options) { return Gatherer(options).gather(); }

}  // namespace trawl::bpel
