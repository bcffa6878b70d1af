add_subdirectory(ir)
add_subdirectory(passes)
add_subdirectory(targets)
add_subdirectory(proxy)
