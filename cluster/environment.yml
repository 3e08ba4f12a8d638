# Tools and libraries for building trawl without root. MPI is left out, so that the site's own is used.
# docs/cluster.md has the commands.
name: trawl
channels: [conda-forge]
dependencies:
  - cereal
  - cli11
  - cmake >=3.25
  - fmt
  - gmp
  - gxx 12.*
  - ninja
  - nlohmann_json
  - pkg-config
  - re2
  - tbb-devel
  - xxhash
  - zstd
