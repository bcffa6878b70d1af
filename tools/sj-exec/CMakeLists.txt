sj_program(sj-exec SOURCES Main.cpp LINK sjJail)
target_link_options(sj-exec PRIVATE -static-pie)
