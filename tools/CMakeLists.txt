add_subdirectory(sjc)
add_subdirectory(sj-opt)
add_subdirectory(sj-exec)
add_subdirectory(sj-proxy)
