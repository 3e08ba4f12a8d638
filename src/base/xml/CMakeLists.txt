find_package(LibXml2 REQUIRED)

trawl_library(xml USES trawl_base LibXml2::LibXml2)
