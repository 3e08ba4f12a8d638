#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/specification.hpp"
#include "trawl/program.hpp"

namespace trawl {

/// The model of a program that links the library. It takes the place of the commands' MODEL argument.
struct OwnModel {
  std::string name;
  std::string program;  ///< as the user typed it
  std::function<Definition(Parameters&)> define;
};

/// Before any command runs.
void adopt_own_model(OwnModel model);
/// Null in trawl itself.
[[nodiscard]] const OwnModel* own_model();
[[nodiscard]] const Language& own_language();

/// What the user types to run this program, and to run one of its commands on a model.
[[nodiscard]] std::string program_name();
[[nodiscard]] std::vector<std::string> command_on_model(const std::string& command, const std::string& path);

}  // namespace trawl
