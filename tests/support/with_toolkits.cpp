// Link this into a test that reads models: it installs the languages, as the program does at its start.

#include <gtest/gtest.h>

#include "toolkits/registry.hpp"

namespace trawl {
namespace {

class WithToolkits : public testing::Environment {
 public:
  void SetUp() override { install_toolkits(registered_toolkits()); }
};

const testing::Environment* const with_toolkits = testing::AddGlobalTestEnvironment(new WithToolkits);

}  // namespace
}  // namespace trawl
