add_subdirectory(support)
add_subdirectory(format)
add_subdirectory(proxy)
add_subdirectory(linux)
