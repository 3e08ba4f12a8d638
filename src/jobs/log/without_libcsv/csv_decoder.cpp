#include "jobs/log/decoder.hpp"

namespace trawl::logs {

std::unique_ptr<Decoder> csv_decoder(const std::string& file, const Fields& /*fields*/) {
  throw InputError(Diagnostic{.place = {file},
                              .message = "this trawl was built without libcsv, and cannot read CSV",
                              .hint = "install libcsv and build again, or convert the log to JSON Lines"});
}

}  // namespace trawl::logs
