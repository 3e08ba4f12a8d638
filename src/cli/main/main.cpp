#include "cli/subcommand.hpp"

int main(int argc, char** argv) { return trawl::cli::run_command_line(argc, argv); }
