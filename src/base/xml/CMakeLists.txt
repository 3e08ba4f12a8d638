find_package(LibXml2 REQUIRED)
find_package(LibXslt REQUIRED)

trawl_library(xml USES trawl_base LibXml2::LibXml2 PRIVATE LibXslt::LibXslt)
