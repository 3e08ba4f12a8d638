# Tools and libraries for building trawl without root. The compiler and MPI are the site's own: conda's compiler
# cannot link an MPI that was built for the system. docs/cluster.md has the commands.
name: trawl
channels: [conda-forge]
dependencies:
  - cadical
  - cereal
  - cli11
  - cmake >=3.25
  - fmt
  - gmp
  - howardhinnant_date
  - libhwloc
  - libxml2-devel
  - libxslt
  - libz3
  - ninja
  - nlohmann_json
  - re2
  - simdjson
  - tbb-devel
  - xxhash
  - zlib
  - zstd
