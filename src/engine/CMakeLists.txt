set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(TBB REQUIRED)

trawl_library(engine FOLDERS net store search USES trawl_model PRIVATE MPI::MPI_CXX TBB::tbb)
