#include "cli/file_arguments.hpp"

#include <exception>

#include "base/diagnostic.hpp"
#include "base/file_guard.hpp"

namespace trawl::cli {

void claim_files(const Arguments& arguments) {
  for (const auto& [option, value] : arguments.given())
    if (!option->output && (option->value_name == "FILE" || option->value_name == "PATH") && value != "-")
      note_input(value);
  std::exception_ptr first_refusal;
  for (const Option& option : arguments.options()) {
    const std::string path = option.output ? arguments.value_of(option.long_name()).value_or("") : "";
    if (path.empty() || (path == "-" && option.output == OutputKind::json)) continue;
    try {
      claim_output(option.long_name(), path, *option.output);
    } catch (const InputError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (first_refusal) std::rethrow_exception(first_refusal);
}

}  // namespace trawl::cli
