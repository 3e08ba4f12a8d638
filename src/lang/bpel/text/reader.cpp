#include "lang/bpel/text/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/text/process_reader.hpp"

namespace trawl::bpel {
namespace {

/// A message that no WSDL file declares has the parts that any variable of its type is seen to have.
void share_undeclared_parts(std::vector<Process>& processes) {
  std::map<std::string, Variable> types;
  for (const Process& process : processes)
    for (const Variable& variable : process.variables)
      for (const Part& part : variable.parts)
        if (!variable.is_declared && types[variable.type].find(part.name) == nullptr)
          types[variable.type].parts.push_back(part);
  for (Process& process : processes)
    for (Variable& variable : process.variables)
      if (!variable.is_declared) variable.parts = types[variable.type].parts;
}

const Activity* first_validation(const std::vector<Process>& processes) {
  for (const Process& process : processes)
    for (const Activity& activity : process.activities)
      if (!activity.validated.empty()) return &activity;
  return nullptr;
}

}  // namespace

std::uint32_t Lanes::of_handler(bool is_nested) const {
  return chosen.value_or(is_scripted && !is_nested ? 8 : 2);
}

std::uint32_t Lanes::of_loop(bool is_nested) const { return chosen.value_or(is_nested ? 4 : 16); }

Project::Project(std::span<const Sources::File> files, const Lanes& lanes) {
  std::vector<xml::Document> documents;
  std::set<std::string> sheet_names;
  for (const Sources::File& file : files) {
    const bool is_sheet = sheet_names.contains(file.name);
    if (is_sheet) style_sheets[file.name] = file.text;
    for (std::string& name : style_sheets_named_in(file, is_sheet)) sheet_names.insert(std::move(name));
    if (is_sheet) continue;
    const xml::Document document(file.name, file.text);
    if (document.root().name() == "process")
      documents.push_back(document);
    else
      definitions.add(document);
  }
  for (const xml::Document& document : documents) {
    definitions.add_imports(document.root());
    Process process = ProcessReader(document.root(), definitions, lanes).read();
    if (std::ranges::count(processes, process.name, &Process::name) != 0)
      document.root().fail(fmt::format("another process is named {} too", process.name));
    processes.push_back(std::move(process));
  }
  if (processes.empty())
    throw InputError(Diagnostic{{files.front().name}, "this file holds no BPEL process"});
  share_undeclared_parts(processes);
  if (const Activity* const validation = first_validation(processes)) {
    try {
      schema.emplace(definitions.schemas());
    } catch (const InputError& error) {
      throw InputError(Diagnostic{validation->place, fmt::format("the schemas cannot be used to validate: {}",
                                                                 error.diagnostic().message)});
    }
  }
}

}  // namespace trawl::bpel
