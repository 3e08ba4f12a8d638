#include "toolkits/tropos/skeleton_export.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "jobs/common/stored.hpp"
#include "lang/bpel/task/skeleton.hpp"
#include "lang/tropos/specification.hpp"

namespace trawl {

int export_skeleton(Session& session, const ExportOptions& options) {
  ExportOptions own = options;
  for (const OutsideText& setting : std::exchange(own.model.read.outside, {})) {
    if (setting.name != "--task") throw InputError(setting.name + " does not apply to a skeleton");
    own.name = setting.text;
  }
  if (own.model.read.paths.size() > 1) throw InputError("a skeleton is made from a model alone");
  const LoadedModel model = load_model(session, own.model);
  const auto& requirements = dynamic_cast<const tropos::RequirementsSpecification&>(*model.specification);
  const tropos::ClassId task = requirements.task_named(own.name);
  if (own.is_for_folder()) {
    make_folder(own.output);
    own.output = std::filesystem::path(own.output) / (own.name + ".bpel");
  }
  const std::filesystem::path wsdl = std::filesystem::path(own.output).replace_extension(".wsdl");
  if (wsdl == own.output) throw InputError("-o names the process; its WSDL goes beside it");
  const bool has_wsdl = own.output != "-" && !names_open_stream(own.output);
  const bpel::Skeleton skeleton = bpel::skeleton_of(
      requirements.model, task, own.format == "bpel" ? bpel::Version::second : bpel::Version::first,
      has_wsdl ? wsdl.filename() : "");
  std::vector<ExportedFile> files{{own.output, OutputKind::bpel, skeleton.process}};
  if (has_wsdl) files.push_back({wsdl, OutputKind::wsdl, skeleton.wsdl});
  return write_export(session, files);
}

}  // namespace trawl
